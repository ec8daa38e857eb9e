import { randomUUID } from 'node:crypto';
import { PROBE_KEY_PREFIX } from '#conventions';
import { ACKS_PASSED_AT_ONCE, awaitAcks } from '../connection/ack-wait.js';
import type { QueueInfo } from '../connection/channel.js';
import type { Connection } from '../connection/connection.js';
import { AmqpError, hasCode, messageOf } from '../errors.js';
import { Message } from '../message.js';
import { asSent } from './arrival.js';
import type { Parking } from './parking.js';
import { isQuorumQueue } from './queue-type.js';
import { ReadAhead } from './read-ahead.js';
import type { Returns } from './returns.js';

/** Messages are held, and then sent together, in rounds of this size. */
const ROUND_MESSAGES = 10_000;
const ROUND_BYTES = 64 * 2 ** 20;

/**
 * Reads the messages that a queue holds at the start, without harm to them. On a classic queue, closing the channel
 * puts them back in their places. A quorum queue would count that toward a delivery limit, which a policy may have set
 * on any queue. So there, each is replaced by a copy at the back. Taking a whole round first makes room in a full queue.
 */
export class QueueScan {
  private taken = 0;
  private removed = 0;
  /** Taken from a quorum queue, and to be copied back. */
  private readonly staying = new Set<Message>();
  private hasKeptAny = false;
  private bytes = 0;

  private constructor(
    private readonly connection: Connection,
    private source: ReadAhead,
    private readonly info: QueueInfo,
    private readonly mustCopy: boolean,
    private readonly returns: Returns,
    private readonly parking: Parking,
  ) {}

  static async open(connection: Connection, queue: string, returns: Returns, parking: Parking): Promise<QueueScan> {
    const info = await connection.checkQueue(queue);
    const mustCopy = info.messageCount > 0 && (await isQuorumQueue(connection, queue));
    if (mustCopy) {
      // A message to nowhere shows an alarm or a missing permission before any message is at stake.
      const probe = returns.sendUnlessBlocked(PROBE_KEY_PREFIX + randomUUID(), new Message(Buffer.alloc(0)), false);
      await probe.catch((error: unknown) => Promise.reject(cannotCopy(queue, error)));
    }
    const source = new ReadAhead(connection, await connection.openChannel(), info, mustCopy);
    return new QueueScan(connection, source, info, mustCopy, returns, parking);
  }

  get total(): number {
    return this.info.messageCount;
  }

  /** How many of those that the queue had at first are still to come. */
  get outstanding(): number {
    return this.total - this.taken;
  }

  /** Whether `next` has a message in hand already. */
  get isAhead(): boolean {
    return this.source.ahead > 0;
  }

  /** Whether the caller should let its removals finish, and call `endRound`, before it takes more. */
  get isRoundFull(): boolean {
    return this.staying.size >= ROUND_MESSAGES || this.bytes >= ROUND_BYTES;
  }

  /**
   * Stops at the count that the queue had at first, or a message that fails again would be replayed for ever.
   * `certain` is how many the caller will ask for at least. `look` sees the message as the broker holds it.
   */
  async next(certain: number, look?: (message: Message) => void): Promise<Message | undefined> {
    const message = this.outstanding > 0 && (await this.source.next(Math.min(certain, this.outstanding)));
    if (!message) return undefined;
    this.taken++;
    if (this.mustCopy) this.staying.add(message);
    this.bytes += message.body.length;
    look?.(message);
    // Its copy would gain an id anyway, and a later scan must know it for the same message.
    if (this.mustCopy) message.properties.messageId ??= randomUUID();
    return asSent(message);
  }

  /** One that has come back before, as from a scan that was killed, does not wait for the end of the round. */
  async keep(message: Message): Promise<void> {
    this.noteKept();
    if (this.mustCopy && (await this.returns.replaceIfWorn(message))) this.remove(message);
  }

  noteKept(): void {
    this.hasKeptAny = true;
  }

  remove(message: Message): void {
    this.staying.delete(message);
    this.removed++;
    this.source.ack(message);
  }

  async endRound(): Promise<void> {
    const staying = this.source.open ? [...this.staying] : [];
    this.staying.clear();
    this.bytes = 0;
    const results = await Promise.allSettled(staying.map((message) => this.putBack(message)));
    for (const result of results) if (result.status === 'rejected') throw cannotCopy(this.info.name, result.reason);
  }

  /** After `endRound`. What a classic queue has lent goes back to its place, and `next` gives that many again. */
  async letGo(): Promise<number> {
    const lent = this.mustCopy ? 0 : this.taken - this.removed;
    if (lent === 0) return 0;
    await this.source.close();
    this.source = new ReadAhead(this.connection, await this.connection.openChannel(), this.info, false);
    this.taken = this.removed;
    return lent;
  }

  async close(keepsOrder = false): Promise<void> {
    try {
      // In a queue that is not too long, the rest go round too, which keeps the order.
      const goesRound = (this.hasKeptAny || this.isAhead) && (keepsOrder || this.total <= ROUND_MESSAGES);
      while (this.mustCopy && (goesRound || this.isAhead)) {
        const message = await this.next(Infinity);
        if (!message) break;
        await (this.isRoundFull ? this.endRound() : this.keep(message));
      }
      await this.endRound();
    } finally {
      await this.release();
    }
  }

  /** For a queue that is in use: a message simply goes back, unless that would count against it a second time. */
  async closeSparingly(): Promise<void> {
    for (const message of this.staying) if (!this.returns.isWorn(message, 1)) this.staying.delete(message);
    await this.endRound().finally(() => this.release());
  }

  private async release(): Promise<void> {
    const { connection, source, info, removed } = this;
    const mustWait = this.mustCopy && removed > ACKS_PASSED_AT_ONCE && source.open;
    if (mustWait) await awaitAcks(connection, info.name, info.consumerCount + source.takers);
    await source.close();
  }

  private async putBack(message: Message): Promise<void> {
    const ack = (): void => this.remove(message);
    try {
      await this.returns.renewNow(message);
      ack();
    } catch (error) {
      if (!hasCode(error, 'NACKED')) throw error;
      // The queue is over its length limit. One return does no harm, and the next scan copies this message first.
      if (!this.returns.isWorn(message, 1)) return;
      const { name: queue } = this.info;
      const moved = new Error(
        `It is over its length limit, so some were moved to "${this.parking.queueNameFor(queue)}".`,
      );
      await this.parking.park(
        { canDeadLetter: false, ack, deadLetter: ack },
        { queue, message, error: cannotCopy(queue, error) },
      );
      throw moved;
    }
  }
}

function cannotCopy(queue: string, cause: unknown): AmqpError {
  return new AmqpError(
    'UNSAFE_TO_READ',
    `Reading the quorum queue "${queue}" is safe only if its messages can be sent back to it, through the default ` +
      `exchange: ${messageOf(cause)}`,
    { cause },
  );
}
