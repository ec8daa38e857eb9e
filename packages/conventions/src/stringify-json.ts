import { JsonNumber } from './json-number.js';

/** As `JSON.stringify`, with the digits of each `JsonNumber` and bigint. Node 20 has no `JSON.rawJSON`. */
export function stringifyExactJson(value: unknown, indent?: number): string {
  try {
    // It refuses both kinds. Few values have any, and a replacer would slow down all.
    return JSON.stringify(value, undefined, indent);
  } catch {
    return stringifyMarked(value, indent);
  }
}

function stringifyMarked(value: unknown, indent: number | undefined): string {
  // Random, so that no string in the value can pass for a number.
  const mark = `number-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
  const marked = (item: unknown): unknown =>
    typeof item === 'bigint' || item instanceof JsonNumber ? mark + item : item;
  // A replacer is called too late for a value that refuses, so each container is given its children marked.
  const markChildren = (_key: string, item: unknown): unknown => {
    if (Array.isArray(item)) return item.map(marked);
    if (typeof item !== 'object' || item === null) return item;
    return Object.fromEntries(Object.entries(item).map(([key, child]) => [key, marked(child)]));
  };
  return JSON.stringify(marked(value), markChildren, indent).replace(new RegExp(`"${mark}([-+.\\deE]+)"`, 'g'), '$1');
}
