import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { hasCode, messageOf } from '../errors.js';
import type { MessageFailureEvent, RabbitEvents } from '../events.js';
import type { Logger } from '../logger.js';
import type { Message } from '../message.js';
import { UNROUTABLE } from '../sending/send-errors.js';
import type { Sender } from '../sending/sender.js';
import { MAX_NAME_BYTES } from '../topology/declarable.js';
import { declare } from '../topology/declare.js';
import { ANONYMOUS_PREFIX, Queue } from '../topology/queue.js';
import type { TopologyRegistry } from '../topology/registry.js';
import { withFailure } from './failure-headers.js';

export const PARKED_SUFFIX = '.parked';
export const SHARED_PARKING_QUEUE = `springhare${PARKED_SUFFIX}`;

/** For a message whose own headers leave little room. */
const SHORT_FAILURE_TEXT = 64;

/** `known` is the queue as the application declared it, if it did. */
export function parkingQueueName(queue: string, known?: Queue): string {
  const temporary =
    known?.exclusive || known?.autoDelete || [ANONYMOUS_PREFIX, 'amq.'].some((start) => queue.startsWith(start));
  const name = queue + PARKED_SUFFIX;
  return temporary || Buffer.byteLength(name) > MAX_NAME_BYTES ? SHARED_PARKING_QUEUE : name;
}

/** As safe as the queue that it serves. From 4.0, a quorum queue would drop a message that is listed 20 times. */
export function parkingQueue(queue: string, known?: Queue, brokerMajorVersion: number = 4): Queue {
  const name = parkingQueueName(queue, known);
  const quorum = known?.quorum && name !== SHARED_PARKING_QUEUE;
  if (brokerMajorVersion < 4) return new Queue(name, { quorum });
  return new Queue(name, quorum ? { quorum, deliveryLimit: -1 } : { arguments: { 'x-queue-type': 'classic' } });
}

/** The delivery of a failed message, as far as parking needs it. */
export interface Parkable {
  /** False where the broker cannot dead-letter just this message: it is part of a batch, or was never to be acked. */
  readonly canDeadLetter: boolean;
  ack(): void;
  deadLetter(): void;
}

export interface ParkingContext {
  readonly consumerLink: Link;
  readonly topology: TopologyRegistry;
  readonly sender: Sender;
  readonly events: RabbitEvents;
  readonly logger: Logger;
}

/** Moves a failed message to where it can wait for a person. It is never settled before it is safe there. */
export class Parking {
  constructor(private readonly context: ParkingContext) {}

  queueNameFor(queue: string): string {
    return parkingQueueName(queue, this.context.topology.queue(queue));
  }

  async park(delivery: Parkable, failure: MessageFailureEvent): Promise<void> {
    const deadLetterExchange = delivery.canDeadLetter ? await this.deadLetterExchangeOf(failure.queue) : undefined;
    if (deadLetterExchange !== undefined) {
      delivery.deadLetter();
      return this.announce(failure, `through the dead-letter exchange "${deadLetterExchange}"`, deadLetterExchange);
    }
    const destination = this.queueNameFor(failure.queue);
    const { message, queue, error } = failure;
    await this.store(withFailure(message, error), queue).catch((refusal: unknown) => {
      if (!hasCode(refusal, 'INVALID_MESSAGE')) throw refusal;
      return this.store(withFailure(message, error, SHORT_FAILURE_TEXT), queue);
    });
    delivery.ack();
    this.announce(failure, `in "${destination}"`, destination);
  }

  announce(failure: MessageFailureEvent, where: string, destination?: string): void {
    const { queue, message, error, listenerId } = failure;
    const { messageId } = message.properties;
    this.context.logger.error(
      { err: error, listenerId, queue, messageId, destination },
      `Parked message ${messageId ?? '(no id)'} from "${queue}" ${where}: ${messageOf(error)}`,
    );
    this.context.events.announce('parked', { ...failure, destination });
  }

  private async store(copy: Message, queue: string): Promise<void> {
    const { sender, consumerLink, topology } = this.context;
    const name = this.queueNameFor(queue);
    try {
      await sender.sendToQueue(name, copy);
    } catch (error) {
      if (!hasCode(error, UNROUTABLE)) throw error;
      await consumerLink.run((connection) =>
        declare(connection, parkingQueue(queue, topology.queue(queue), connection.majorVersion)),
      );
      await sender.sendToQueue(name, copy);
    }
  }

  /** The broker drops what it dead-letters to an exchange that does not exist, so that one does not count. */
  private async deadLetterExchangeOf(queue: string): Promise<string | undefined> {
    const values = this.context.topology.queue(queue)?.arguments;
    const exchange = values?.['x-dead-letter-exchange'];
    const routingKey = values?.['x-dead-letter-routing-key'];
    if (typeof exchange !== 'string' || (exchange === '' && typeof routingKey !== 'string')) return undefined;
    const check = ({ pool }: Connection): Promise<unknown> =>
      pool.use<unknown>((channel) =>
        exchange ? channel.checkExchange(exchange) : channel.checkQueue(String(routingKey)),
      );
    try {
      await this.context.consumerLink.run(check);
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND')) return undefined;
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
    }
    return exchange;
  }
}
