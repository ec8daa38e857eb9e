import type { ListedQueue } from './broker-state.js';
import type { Tally } from './mover.js';

/**
 * The size of the `messages` that a queue holds now, or `undefined` while the HTTP API is behind. RabbitMQ renews the count
 * and the size at different moments, so the right count may stand beside an older size, or none.
 */
export function currentBytes(
  figures: Pick<ListedQueue, 'messages' | 'message_bytes'> | undefined,
  messages: number,
  movedIn: Pick<Tally, 'done' | 'bytes'>,
): number | undefined {
  if (figures?.messages !== messages || figures.message_bytes === undefined) return undefined;
  const bytes = Number(figures.message_bytes);
  const haveSomeExpired = messages < movedIn.done;
  return haveSomeExpired || bytes >= movedIn.bytes ? bytes : undefined;
}
