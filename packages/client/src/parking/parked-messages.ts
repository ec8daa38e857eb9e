import {
  type Clock,
  describeFailure,
  groupIdOf,
  isParkingQueue,
  NO_REPLAY_TARGET,
  outwaitReader,
  Pace,
  type ParkedGroup,
  ParkedGroups,
  replayTarget,
} from '#conventions';
import type { Link } from '../connection/link.js';
import { AmqpError, hasCode } from '../errors.js';
import type { Message } from '../message.js';
import type { Sender } from '../sending/sender.js';
import { snapshotOf, withOriginalProperties } from './copy-record.js';
import { withoutFailure } from './failure-headers.js';
import type { ParkedMessage, ParkedOptions, ReplayOptions } from './parked-options.js';
import type { Parking } from './parking.js';
import { QueueScan } from './queue-scan.js';
import type { Returns } from './returns.js';

const DEFAULT_LIST_LIMIT = 100;
const REPLAYS_IN_FLIGHT = 100;
/** A slow replay lets go of the messages that it has passed over, well within a broker's usual ack timeout. */
const LONGEST_HOLD = 5 * 60_000;

/** Returns a promise if it goes on working with the message. */
type Visit = (parked: ParkedMessage, received: Message, scan: QueueScan) => Promise<void> | undefined;

export interface ScanOptions extends ReplayOptions {
  /** Sends the rest of a long quorum queue round too, so that it ends in the order that it had. */
  keepsOrder?: boolean;
}

type Purpose = 'list' | 'replay' | 'discard';

/** Lists, replays and discards parked messages. */
export class ParkedMessages {
  constructor(
    private readonly link: Link,
    private readonly sender: Sender,
    private readonly parking: Parking,
    private readonly returns: Returns,
    private readonly delayCopies: string,
    private readonly clock: Clock,
  ) {}

  list(queue: string, options: ParkedOptions): Promise<ParkedMessage[]> {
    return this.link.run(async () => {
      const listed: ParkedMessage[] = [];
      await this.each(queue, { ...options, limit: options.limit ?? DEFAULT_LIST_LIMIT }, (parked) =>
        listed.push(parked),
      );
      return listed;
    });
  }

  group(queue: string, options: ParkedOptions): Promise<ParkedGroup[]> {
    return this.link.run(async () => {
      const groups = new ParkedGroups();
      await this.each(queue, options, (parked) => groups.add(parked));
      return groups.largestFirst();
    });
  }

  /** `see` is also given the count in the queue at the start. The messages stay there. */
  each(queue: string, options: ScanOptions, see: (parked: ParkedMessage, total: number) => void): Promise<void> {
    return this.visit(queue, options, 'list', (parked, _, scan) => void see(parked, scan.total));
  }

  replay(queue: string, options: ScanOptions): Promise<number> {
    const { sender } = this;
    return this.remove(queue, options, 'replay', (parked, received) => {
      const { exchange, routingKey, undelivered } = parked;
      const message = withoutFailure(received, parked);
      if (undelivered) return sender.send(sender.createSend({ exchange, routingKey, message, mandatory: true }));
      const target = replayTarget(parked, queue) ?? (this.isTakenWhole(queue, options) ? undefined : queue);
      if (target === undefined) throw new AmqpError('INVALID_MESSAGE', `Not all can be replayed: ${NO_REPLAY_TARGET}.`);
      return sender.sendToQueue(target, message);
    });
  }

  discard(queue: string, options: ScanOptions): Promise<number> {
    return this.remove(queue, options, 'discard', () => undefined);
  }

  /** The first messages of any queue, as the broker holds them. They stay there. */
  async look(queue: string, limit: number): Promise<Message[]> {
    const scan = await this.scan(queue);
    const seen: Message[] = [];
    try {
      const keep = (message: Message): void => void seen.push(snapshotOf(message));
      while (seen.length < limit && (await scan.next(1, keep))) if (scan.isRoundFull) await scan.endRound();
    } finally {
      await scan.closeSparingly();
    }
    return seen;
  }

  private scan(queue: string): Promise<QueueScan> {
    return this.link.run((connection) => QueueScan.open(connection, queue, this.returns, this.parking));
  }

  /** Whether `queue` is where the messages wait, and not where they failed. */
  private isTakenWhole(queue: string, { from }: ParkedOptions): boolean {
    return isParkingQueue(queue) || queue === this.delayCopies || queue === from;
  }

  /** A message goes only once `first` is done with it. A failure leaves it parked, and the others go on. */
  private async remove(
    queue: string,
    options: ScanOptions,
    purpose: Purpose,
    first: (parked: ParkedMessage, received: Message) => unknown,
  ): Promise<number> {
    const failures: unknown[] = [];
    const { onProgress, onFailure = (error: unknown): void => void (failures.length || failures.push(error)) } =
      options;
    let done = 0;
    await this.visit(queue, options, purpose, async (parked, received, scan) => {
      try {
        await first(parked, received);
        scan.remove(received);
      } catch (error) {
        scan.noteKept();
        return onFailure(error, parked);
      }
      done++;
      onProgress?.(done, scan.total);
    });
    if (failures.length > 0) throw failures[0];
    return done;
  }

  private async visit(queue: string, options: ScanOptions, purpose: Purpose, visit: Visit): Promise<void> {
    const { group, filter, rate, signal } = options;
    const pace = new Pace(rate ?? Infinity, this.clock, signal);
    const whole = this.isTakenWhole(queue, options);
    const isChosen = (parked: ParkedMessage): boolean =>
      (whole || (parked.queue ?? queue) === queue) &&
      (group === undefined || groupIdOf(parked) === group) &&
      (!filter || filter(parked));
    const source = options.from ?? (whole ? queue : this.parking.queueNameFor(queue));
    const scan = await this.scan(source).catch((error: unknown) =>
      hasCode(error, 'NOT_FOUND') && !options.from ? undefined : Promise.reject(error),
    );
    if (!scan) return;
    const visits: Promise<void>[] = [];
    const thrown: unknown[] = [];
    let heldSince = this.clock.now();
    let comingAgain = 0;
    try {
      for (let wanted = options.limit ?? scan.total; wanted > 0; ) {
        // What has been read ahead was allowed then.
        const allowed = scan.isAhead ? 1 : await pace.allowance();
        if (allowed === 0) break;
        const isOverdue = rate !== undefined && this.clock.now() - heldSince > LONGEST_HOLD;
        if (scan.isRoundFull || isOverdue) await Promise.all(visits.splice(0)).then(() => scan.endRound());
        if (isOverdue) [comingAgain, heldSince] = [comingAgain + (await scan.letGo()), this.clock.now()];
        let received = await scan.next(Math.min(wanted, allowed));
        // Two listings would wait for each other, and a discard could take newly parked messages for those that it lacks.
        if (purpose === 'replay') received ??= await outwaitReader(scan.outstanding, () => scan.next(1), signal);
        if (!received) break;
        const parked = describeParked(received);
        const isWanted = comingAgain === 0 && isChosen(parked);
        if (comingAgain > 0) comingAgain--;
        if (isWanted) wanted--;
        const visiting = isWanted ? visit(parked, received, scan) : undefined;
        if (visiting) {
          pace.spend(1);
          visits.push(visiting.catch((error: unknown) => void thrown.push(error)));
        } else await scan.keep(received);
        if (visits.length >= REPLAYS_IN_FLIGHT) await visits.shift();
      }
    } finally {
      await Promise.all(visits);
      await scan.close(options.keepsOrder);
    }
    if (thrown.length > 0) throw thrown[0];
  }
}

function describeParked(message: Message): ParkedMessage {
  const { headers, receivedExchange, receivedRoutingKey } = message.properties;
  return {
    ...describeFailure(headers, receivedExchange, receivedRoutingKey),
    message: withOriginalProperties(message),
  };
}
