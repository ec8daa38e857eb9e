import { classOf, isClass, lineage, valueAnnotation } from '#context';
import { type Layer, squash } from './layer.js';

/** The keys that placeholders in settings name, squashed. */
export function keysNamedInSettings(layers: readonly Layer[]): Set<string> {
  return keysIn(layers.flatMap((layer) => (layer.expands ? layer.properties : [])).map(({ value }) => String(value)));
}

/** The keys that a `@Value` names, squashed. */
export function keysNamedInCode(components: readonly object[]): Set<string> {
  const types = components.flatMap((each) => (isClass(each) ? each : (classOf(each) ?? []))).flatMap(lineage);
  return keysIn(types.flatMap((type) => valueAnnotation.own(type)).map(({ value }) => String(value.expression)));
}

function keysIn(texts: readonly string[]): Set<string> {
  const placeholders = texts.flatMap((text) => [...text.matchAll(/\$\{([^${}:]+)/g)]);
  return new Set(placeholders.map(([, key = '']) => squash(key.trim())));
}
