// These names are a stored format: an interrupted apply is finished from what it finds under them.
import { createHash } from 'node:crypto';
import { MAX_NAME_BYTES } from '#client';
import { MOVE_PREFIX } from '#conventions';

/** A queue or an exchange on which a new definition is tried. */
export const TRIAL = `${MOVE_PREFIX}trial`;

export const APPLY_PREFIX = 'springhare.apply.';

export interface MoveNames {
  /** The queue in which the messages wait while theirs is replaced. */
  readonly holding: string;
  /** The exchange that leads there. */
  readonly out: string;
  /** The exchange that leads back. It exists once the messages are to return. */
  readonly back: string;
}

function helperName(role: string, name: string): string {
  const whole = `${MOVE_PREFIX}${role}.${name}`;
  if (Buffer.byteLength(whole) <= MAX_NAME_BYTES) return whole;
  return `${MOVE_PREFIX}${role}.${createHash('sha256').update(name).digest('hex')}`;
}

export function moveNamesOf(queue: string): MoveNames {
  return { holding: helperName('held', queue), out: helperName('out', queue), back: helperName('back', queue) };
}

/** The exchange that remembers another's bindings while that is replaced. */
export function bindingStoreOf(exchange: string): string {
  return helperName('bindings', exchange);
}

export function workerUserOf(vhost: string): string {
  return APPLY_PREFIX + vhost;
}
