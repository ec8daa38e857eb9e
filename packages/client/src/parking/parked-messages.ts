import { describeFailure, isParkingQueue, type ParkedFailure, replayTarget } from '#conventions';
import type { Link } from '../connection/link.js';
import { hasCode } from '../errors.js';
import type { Message } from '../message.js';
import type { Sender } from '../sending/sender.js';
import { snapshotOf, withOriginalProperties } from './copy-record.js';
import { withoutFailure } from './failure-headers.js';
import type { Parking } from './parking.js';
import { QueueScan } from './queue-scan.js';
import type { Returns } from './returns.js';

export interface ParkedMessage extends ParkedFailure {
  message: Message;
}

export interface ParkedOptions {
  /** The queue that holds them, if not the parking queue: a dead-letter queue, for one. */
  from?: string;
  /** The most messages. Default: 100 for a list, and all for a replay. */
  limit?: number;
  /** Chooses among them. */
  filter?: (parked: ParkedMessage) => boolean;
}

export interface ReplayOptions extends ParkedOptions {
  /** Called after each replayed message, with the count so far and the count in the parking queue at the start. */
  onProgress?: (replayed: number, total: number) => void;
}

const DEFAULT_LIST_LIMIT = 100;
const REPLAYS_IN_FLIGHT = 100;

/** Returns a promise if it goes on working with the message. */
type Visit = (parked: ParkedMessage, received: Message, scan: QueueScan) => Promise<void> | undefined;

/** Lists and replays parked messages. */
export class ParkedMessages {
  constructor(
    private readonly link: Link,
    private readonly sender: Sender,
    private readonly parking: Parking,
    private readonly returns: Returns,
    private readonly delayCopies: string,
  ) {}

  list(queue: string, options: ParkedOptions): Promise<ParkedMessage[]> {
    return this.link.run(async () => {
      const listed: ParkedMessage[] = [];
      const limit = options.limit ?? DEFAULT_LIST_LIMIT;
      await this.visit(queue, { ...options, limit }, (parked) => void listed.push(parked));
      return listed;
    });
  }

  async replay(queue: string, options: ReplayOptions): Promise<number> {
    let replayed = 0;
    await this.visit(queue, options, async (parked, received, scan) => {
      const { sender } = this;
      const { exchange, routingKey, undelivered } = parked;
      const message = withoutFailure(received, parked);
      if (undelivered) await sender.send(sender.createSend({ exchange, routingKey, message, mandatory: true }));
      else await sender.sendToQueue(replayTarget(parked, queue) ?? queue, message);
      scan.remove(received);
      replayed++;
      options.onProgress?.(replayed, scan.total);
    });
    return replayed;
  }

  /** The first messages of any queue, as the broker holds them. They stay there. */
  async look(queue: string, limit: number): Promise<Message[]> {
    const scan = await this.scan(queue);
    const seen: Message[] = [];
    try {
      const keep = (message: Message): void => void seen.push(snapshotOf(message));
      while (seen.length < limit && (await scan.next(keep))) if (scan.isRoundFull) await scan.endRound();
    } finally {
      await scan.closeSparingly();
    }
    return seen;
  }

  private scan(queue: string): Promise<QueueScan> {
    return this.link.run((connection) => QueueScan.open(connection, queue, this.returns, this.parking));
  }

  /** A visit that fails leaves its message parked. The others go on, and this rejects in the end. */
  private async visit(queue: string, options: ParkedOptions, visit: Visit): Promise<void> {
    const whole = isParkingQueue(queue) || queue === this.delayCopies;
    const source = options.from ?? (whole ? queue : this.parking.queueNameFor(queue));
    const scan = await this.scan(source).catch((error: unknown) =>
      hasCode(error, 'NOT_FOUND') && !options.from ? undefined : Promise.reject(error),
    );
    if (!scan) return;
    const visits: Promise<void>[] = [];
    const failures: unknown[] = [];
    try {
      for (let wanted = options.limit ?? scan.total; wanted > 0; ) {
        if (scan.isRoundFull) await Promise.all(visits.splice(0)).then(() => scan.endRound());
        const received = await scan.next();
        if (!received) break;
        const parked = describeParked(received);
        const isWanted = (whole || (parked.queue ?? queue) === queue) && (!options.filter || options.filter(parked));
        if (isWanted) wanted--;
        const visiting = isWanted ? visit(parked, received, scan) : undefined;
        if (visiting) visits.push(visiting.catch((error: unknown) => void failures.push(error)));
        else await scan.keep(received);
        if (visits.length >= REPLAYS_IN_FLIGHT) await visits.shift();
      }
    } finally {
      await Promise.all(visits);
      await scan.close();
    }
    if (failures.length > 0) throw failures[0];
  }
}

function describeParked(message: Message): ParkedMessage {
  const { headers, receivedExchange, receivedRoutingKey } = message.properties;
  return {
    ...describeFailure(headers, receivedExchange, receivedRoutingKey),
    message: withOriginalProperties(message),
  };
}
