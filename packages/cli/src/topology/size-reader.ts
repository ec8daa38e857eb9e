import type { ListedQueue } from './broker-state.js';
import type { Tally } from './mover.js';

/** RabbitMQ's figures are renewed every five seconds. */
const RENEWED_WITHIN = 6000;
export const FIGURES_TIMEOUT = 20_000;

type Figures = Pick<ListedQueue, 'messages' | 'message_bytes'>;

/**
 * Tells the size of a queue's messages from readings of the HTTP API. RabbitMQ renews the count and the size at different
 * moments, so the right count may stand beside an older size, or none.
 */
export class SizeReader {
  private steady: { readonly messages: number; readonly since: number } | undefined;

  constructor(private readonly movedIn: Pick<Tally, 'done' | 'bytes'>) {}

  /** The size of the `messages` that the queue holds `now`, or `undefined` while the figures may be behind. */
  read(figures: Figures | undefined, messages: number, now: number): number | undefined {
    if (this.steady?.messages !== messages) this.steady = { messages, since: now };
    if (figures?.messages !== messages || figures.message_bytes === undefined) return undefined;
    const bytes = Number(figures.message_bytes);
    if (messages === this.movedIn.done) return bytes >= this.movedIn.bytes ? bytes : undefined;
    // Some have expired, or an earlier run has moved them, so there is nothing to compare it with.
    return now - this.steady.since >= RENEWED_WITHIN ? bytes : undefined;
  }
}
