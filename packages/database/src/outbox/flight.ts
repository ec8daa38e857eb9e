import {
  AmqpError,
  andThen,
  BrokerError,
  type ConnectionFactory,
  hasCode,
  LONGEST_TIMER,
  PendingSends,
  type Publication,
  Publisher,
  readDelay,
  Send,
} from '#client';
import { fromRow, type MessageRow, type StoredMessage } from '../stored-message.js';

/** A delay is shortened by the time that its message has spent in the outbox, if that is more than this. */
const NOTABLE_WAIT = 1000;
const LASTING = ['UNROUTABLE', 'INVALID_MESSAGE', 'INVALID_DELAY', 'ACCESS_REFUSED', 'NOT_FOUND'];

export interface OutboxRow extends MessageRow {
  readonly id: string;
  readonly created: string;
  readonly refusals: number;
}

/** `parked`: it will never go as things are. `refused`: it may go later. */
export type Landing = { readonly row: OutboxRow; readonly stored?: StoredMessage } & (
  | { readonly kind: 'sent' }
  | { readonly kind: 'parked' | 'refused'; readonly error: unknown }
);

export const sizeOf = ({ body, envelope }: OutboxRow): number => body.length + envelope.length;

/** The outbox's messages that are on their way to one broker, in their order. */
export class Flight {
  bytes = 0;
  private readonly flying = new Map<string, Send>();
  private publisher: Publisher | undefined;

  constructor(
    private readonly parts: ConnectionFactory['parts'],
    private readonly now: () => number,
    private readonly onLanding: (landing: Landing) => void,
  ) {}

  get size(): number {
    return this.flying.size;
  }

  get ids(): string[] {
    return [...this.flying.keys()];
  }

  add(row: OutboxRow): void {
    let stored: StoredMessage | undefined;
    try {
      stored = fromRow(row);
      this.follow(row, stored, ...this.send(stored, this.now() - Number(row.created)));
    } catch (error) {
      this.onLanding({ row, stored, kind: 'parked', error });
    }
  }

  /** Gives up all at once, since one that went on alone would pass the others. Their rows stay. */
  abort(): void {
    const sends = [...this.flying.values()];
    this.flying.clear();
    this.bytes = 0;
    if (sends.length === 0) return;
    const error = new AmqpError('ABORTED', 'The outbox sends the message again later.');
    for (const send of sends) send.fail(error);
    this.close();
  }

  close(): void {
    this.publisher?.close();
    this.publisher = undefined;
  }

  private send(stored: StoredMessage, waited: number): [Send, Promise<void>] {
    const { sender, neededExchanges, publisherLink, work } = this.parts;
    const { properties } = stored.message;
    if (properties.delay !== undefined && waited > NOTABLE_WAIT)
      properties.delay = Math.max(1, readDelay(properties.delay) - Math.floor(waited));
    const plain = sender.createSend(stored, stored.compression);
    const { needs } = stored;
    const prepare = (publication: Publication): Publication | Promise<Publication> =>
      andThen(neededExchanges?.ensure(needs ?? ''), () => plain.prepare?.(publication) ?? publication);
    const send = needs ? new Send(stored, false, prepare) : plain;
    if (properties.delay !== undefined) return [send, sender.send(send)];
    // With no limit of its own to time or memory, it fails no message that a later one could then pass.
    this.publisher ??= new Publisher(
      publisherLink,
      new PendingSends(Number.POSITIVE_INFINITY, work.of.sending),
      LONGEST_TIMER,
    );
    return [send, this.publisher.enqueue(send)];
  }

  private follow(row: OutboxRow, stored: StoredMessage, send: Send, sent: Promise<void>): void {
    this.flying.set(row.id, send);
    this.bytes += sizeOf(row);
    const land = (landing: Landing): void => {
      if (this.flying.get(row.id) !== send) return;
      this.flying.delete(row.id);
      this.bytes -= sizeOf(row);
      this.onLanding(landing);
    };
    sent.then(
      () => land({ row, stored, kind: 'sent' }),
      (error: unknown) => {
        const isLasting = error instanceof BrokerError || LASTING.some((code) => hasCode(error, code));
        land({ row, stored, kind: isLasting ? 'parked' : 'refused', error });
      },
    );
  }
}
