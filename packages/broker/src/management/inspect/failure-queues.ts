import { isParkingQueue, TopicPattern } from '#conventions';
import { groupedBy, type Outline, type OutlineQueue } from './outline.js';

const NAMED_FOR_FAILURES = /dlq|dead(?!line)|park(ed|ing)|error|fail/i;

export interface FailureQueue {
  readonly name: string;
  readonly messages: number;
  readonly kind: 'parking' | 'dead-letter';
}

/** Nobody reads it, and its messages move on by themselves: it is part of a delay. */
export function isWaitingRoom({ consumers, settings }: OutlineQueue): boolean {
  return consumers === 0 && settings.messageTtl < Infinity && settings.deadLetterExchange !== undefined;
}

/** The parking queues, and the queues in which dead letters lie with no consumer to take them. */
export function failureQueuesOf(outline: Outline): FailureQueue[] {
  const ofWork = deadLetterTargets(outline, (source) => !isWaitingRoom(source));
  const ofAny = deadLetterTargets(outline, () => true);
  const holdsDeadLetters = (queue: OutlineQueue): boolean =>
    queue.ready + queue.unacked > 0 &&
    queue.consumers === 0 &&
    (NAMED_FOR_FAILURES.test(queue.name) ? ofAny.has(queue.name) : ofWork.has(queue.name) && !isWaitingRoom(queue));
  return outline.queues
    .filter((queue) => isParkingQueue(queue.name) || holdsDeadLetters(queue))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, ready }) => ({ name, messages: ready, kind: isParkingQueue(name) ? 'parking' : 'dead-letter' }));
}

function deadLetterTargets(
  { queues, exchanges, bindings }: Outline,
  counts: (source: OutlineQueue) => boolean,
): Set<string> {
  const sources = queues.filter((queue) => queue.settings.deadLetterExchange !== undefined && counts(queue));
  const byExchange = groupedBy(sources, ({ settings }) => settings.deadLetterExchange as string);
  const keysOf = new Map(
    Array.from(byExchange, ([name, all]) => [name, new Set(all.map(({ settings }) => settings.deadLetterRoutingKey))]),
  );
  const targets = new Set([...(keysOf.get('') ?? [])].filter((key) => key !== undefined));
  if (keysOf.size === 0) return targets;
  const types = new Map(exchanges.map(({ name, type }) => [name, type]));
  for (const { source, destination, destination_type, routing_key: key } of bindings) {
    const keys = keysOf.get(source);
    if (!keys || destination_type !== 'queue') continue;
    if (mayMatch(types.get(source), key, keys)) targets.add(destination);
  }
  return targets;
}

/** `undefined` among the keys stands for dead letters that keep their own. */
function mayMatch(type: string | undefined, bindingKey: string, keys: Set<string | undefined>): boolean {
  if (keys.has(undefined) || keys.has(bindingKey)) return true;
  if (type !== 'topic' || !/[#*]/.test(bindingKey)) return type !== 'direct' && type !== 'topic';
  const pattern = new TopicPattern(bindingKey);
  return [...keys].some((key) => pattern.matches(key as string));
}
