import { COPIES_SUFFIX } from '#conventions';
import type { Outline, OutlineQueue } from './outline.js';

/** The queue of a delay's copies names an exchange that is meant not to exist. */
export function holdsDelayCopies({ name, settings }: OutlineQueue): boolean {
  return name.endsWith(COPIES_SUFFIX) && settings.deadLetterExchange === `${prefixOf(name)}nowhere`;
}

const prefixOf = (copies: string): string => `${copies.slice(0, -COPIES_SUFFIX.length)}.`;

/** Clients' delays pass through dozens of queues and exchanges. They stay only if `search` asks for them by name. */
export function withoutDelayParts(outline: Outline, search: string): Outline {
  const prefixes = outline.queues
    .filter(holdsDelayCopies)
    .map(({ name }) => prefixOf(name))
    .filter((prefix) => !`${search}.`.toLowerCase().startsWith(prefix.toLowerCase()));
  const stays = (name: string): boolean => !prefixes.some((prefix) => name.startsWith(prefix));
  return {
    ...outline,
    queues: outline.queues.filter(({ name }) => stays(name)),
    exchanges: outline.exchanges.filter(({ name }) => stays(name)),
    bindings: outline.bindings.filter(({ source, destination }) => stays(source) && stays(destination)),
  };
}
