import {
  AmqpError,
  andThen,
  BrokerError,
  type ConnectionFactory,
  hasCode,
  type Publication,
  readDelay,
  Send,
} from '#client';
import { fromRow, type MessageRow, type StoredMessage } from '../stored-message.js';
import { ConfirmWatch } from './confirm-watch.js';
import { Lines, MAIN_LINE } from './lines.js';

/** A delay is shortened by the time that its message has spent in the outbox, if that is more than this. */
const NOTABLE_WAIT = 1000;
/** So that what is never confirmed cannot fill the flight. More than this waits in the outbox. */
const MOST_ON_SIDE_LINE = 64;
const MOST_SIDE_BYTES = 2 ** 19;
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

interface Flying {
  readonly row: OutboxRow;
  readonly stored: StoredMessage;
  readonly send: Send;
  /** A delayed message has none. It goes the client's own way, under that one's timeout. */
  readonly line: number | undefined;
}

const destinationOf = ({ exchange, routing_key }: OutboxRow): string => `${exchange}\0${routing_key}`;

/** The outbox's messages that are on their way to one broker, in their order. */
export class Flight {
  bytes = 0;
  private readonly flying = new Map<string, Flying>();
  private readonly lines: Lines;
  private readonly watch: ConfirmWatch;

  constructor(
    private readonly parts: ConnectionFactory['parts'],
    private readonly now: () => number,
    private readonly onLanding: (landing: Landing) => void,
  ) {
    const watched = (): Send[] => this.where(({ line }) => line !== undefined).map(({ send }) => send);
    this.lines = new Lines(parts);
    this.watch = new ConfirmWatch(parts.publisherLink, parts.settings.sendTimeout, watched, (late) =>
      this.expire(late),
    );
  }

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
      const line = stored.message.properties.delay === undefined ? this.lines.lineOf(destinationOf(row)) : undefined;
      if (this.hasRoomOn(line)) this.launch({ row, stored, line, send: this.sendFor(stored, row) });
      else this.onLanding({ row, stored, kind: 'refused', error: this.unconfirmed() });
    } catch (error) {
      this.onLanding({ row, stored, kind: 'parked', error });
    }
  }

  /** Gives up all at once, since one that went on alone would pass the others. Their rows stay. */
  abort(): void {
    if (this.flying.size === 0) return;
    this.giveUp([...this.flying.values()]);
    this.close();
  }

  close(): void {
    this.lines.close();
  }

  private where(test: (flying: Flying) => boolean): Flying[] {
    return [...this.flying.values()].filter(test);
  }

  private hasRoomOn(line: number | undefined): boolean {
    if (line === undefined || line === MAIN_LINE) return true;
    const others = this.where((flying) => flying.line === line);
    return others.length < MOST_ON_SIDE_LINE && others.reduce((sum, { row }) => sum + sizeOf(row), 0) < MOST_SIDE_BYTES;
  }

  private sendFor(stored: StoredMessage, row: OutboxRow): Send {
    const { sender, neededExchanges } = this.parts;
    const { properties } = stored.message;
    const waited = this.now() - Number(row.created);
    if (properties.delay !== undefined && waited > NOTABLE_WAIT)
      properties.delay = Math.max(1, readDelay(properties.delay) - Math.floor(waited));
    const plain = sender.createSend(stored, stored.compression);
    const { needs } = stored;
    const prepare = (publication: Publication): Publication | Promise<Publication> =>
      andThen(neededExchanges?.ensure(needs ?? ''), () => plain.prepare?.(publication) ?? publication);
    return needs ? new Send(stored, false, prepare) : plain;
  }

  private launch(flying: Flying): void {
    const { row, stored, send, line } = flying;
    const sent = line === undefined ? this.parts.sender.send(send) : this.lines.publisherOf(line).enqueue(send);
    this.flying.set(row.id, flying);
    this.bytes += sizeOf(row);
    this.watch.start();
    sent.then(
      () => this.land(flying, { row, stored, kind: 'sent' }),
      (error: unknown) => {
        const isLasting = error instanceof BrokerError || LASTING.some((code) => hasCode(error, code));
        this.land(flying, { row, stored, kind: isLasting ? 'parked' : 'refused', error });
      },
    );
  }

  private land(flying: Flying, landing: Landing): void {
    const { row, line } = flying;
    if (this.flying.get(row.id) !== flying) return;
    this.remove(row);
    if (line !== undefined && line !== MAIN_LINE) {
      const destination = destinationOf(row);
      const isLast = !this.where((other) => other.line === line && destinationOf(other.row) === destination).length;
      if (isLast) this.lines.restore(destination);
    }
    this.onLanding(landing);
  }

  private remove(row: OutboxRow): void {
    this.flying.delete(row.id);
    this.bytes -= sizeOf(row);
  }

  private giveUp(all: readonly Flying[]): void {
    const error = new AmqpError('ABORTED', 'The outbox sends the message again later.');
    for (const { row, send } of all) {
      this.remove(row);
      send.fail(error);
    }
  }

  /** What follows an overdue message to its destination waits with it. The rest of its line starts anew, in its order. */
  private expire(sends: ReadonlySet<Send>): void {
    const overdue = this.where(({ send }) => sends.has(send));
    const lines = new Set(overdue.map(({ line }) => line as number));
    const destinations = new Set(overdue.map(({ row }) => destinationOf(row)));
    const affected = this.where(({ line }) => lines.has(line as number));
    const error = this.unconfirmed();
    this.giveUp(affected);
    this.lines.close(lines);
    for (const destination of destinations) this.lines.sideline(destination);
    for (const { row, stored } of affected) {
      if (destinations.has(destinationOf(row))) this.onLanding({ row, stored, kind: 'refused', error });
      else this.add(row);
    }
  }

  private unconfirmed(): AmqpError {
    return new AmqpError(
      'SEND_TIMEOUT',
      `The broker answers, but has not confirmed a message to that destination within ${this.parts.settings.sendTimeout} ms. A queue may be unavailable.`,
    );
  }
}
