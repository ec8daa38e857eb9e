export type Routing = 'direct' | 'fanout' | 'topic';

export interface Topology {
  queues: number;
  /** The keys that every queue is bound with. */
  patterns: string[];
  /** The routing keys to cycle through. Each reaches every queue once. */
  keys: string[];
}

export function topology(routing: Routing): Topology {
  if (routing !== 'topic') return { queues: routing === 'fanout' ? 10 : 1, patterns: ['key'], keys: ['key'] };
  const shapes = [(n: number) => `shop${n}.*.paid`, (n: number) => `shop${n}.#`, (n: number) => `shop${n}.#.paid`];
  return {
    queues: 1,
    patterns: Array.from({ length: 1000 }, (_, n) => String(shapes[n % shapes.length]?.(n))),
    // Too many for a cache of recent keys to stand in for matching.
    keys: Array.from({ length: 50_000 }, (_, n) => `shop${(n * 7919) % 1000}.order${n}.paid`),
  };
}
