import type { ListedQueue } from './broker-state.js';
import type { Tally } from './mover.js';

/** RabbitMQ's figures are renewed every five seconds, and the size can be one renewal behind the count. */
const RENEWED_WITHIN = 15_000;
export const FIGURES_TIMEOUT = 30_000;

type Figures = Pick<ListedQueue, 'messages' | 'message_bytes'>;

/**
 * Tells the size of a queue's messages from readings of the HTTP API. RabbitMQ renews the count and the size at different
 * moments, so the right count may stand beside an older size, or none.
 */
export class SizeReader {
  private messages = 0;
  private grewAt = 0;

  constructor(private readonly movedIn: Pick<Tally, 'done' | 'bytes'>) {}

  /** At least the size of the `messages` that the queue holds `now`, or `undefined` while the figures may be behind. */
  read(figures: Figures | undefined, messages: number, now: number): number | undefined {
    if (messages > this.messages) this.grewAt = now;
    this.messages = messages;
    if (figures?.message_bytes === undefined || !(Number(figures.messages) >= messages)) return undefined;
    const bytes = Number(figures.message_bytes);
    if (messages >= this.movedIn.done && bytes < this.movedIn.bytes) return undefined;
    if (messages === this.movedIn.done) return bytes;
    // If some have expired, or an earlier run has moved them, there is nothing to compare it with.
    return now - this.grewAt >= RENEWED_WITHIN ? bytes : undefined;
  }
}
