import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { declare } from '../declaration/declare.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { BrokerError, hasCode, messageOf } from '../errors.js';
import type { MessageFailureEvent, RabbitEvents } from '../events.js';
import type { Logger } from '../logger.js';
import { Message } from '../message.js';
import { UNROUTABLE } from '../sending/send-errors.js';
import type { Sender } from '../sending/sender.js';
import { ignore } from '../support/async.js';
import { asDeadLetter } from './dead-letter.js';
import { lastingCopyOf, withFailure } from './failure-headers.js';
import { parkingQueue, parkingQueueName } from './parking-queue.js';
import { isQuorumQueue } from './queue-type.js';
import { canNeverBeSent } from './returns.js';

/** For a message whose own headers leave little room. */
const SHORT_FAILURE_TEXT = 64;

/** The delivery of a failed message, as far as parking needs it. */
export interface Parkable {
  /** False for an item of a packed batch, and for a message that was never to be acked. */
  readonly canDeadLetter: boolean;
  ack(): void;
  deadLetter(): void;
}

export interface ParkingParts {
  readonly consumerLink: Link;
  /** The login that copies are sent under, if that is certain. */
  readonly user: string | undefined;
  readonly topology: TopologyRegistry;
  readonly sender: Sender;
  readonly events: RabbitEvents;
  readonly logger: Logger;
}

interface Route {
  readonly exchange: string;
  /** Absent where the message keeps its own. */
  readonly routingKey: string | undefined;
}

/** Moves a failed message to a queue where it can wait for a person. It is never settled before it is safe there. */
export class Parking {
  /** By parking queue: the first copy sent there, which may have to declare it. The others keep their order behind it. */
  private readonly firstCopies = new Map<string, Promise<void>>();

  constructor(private readonly parts: ParkingParts) {}

  queueNameFor(queue: string): string {
    return parkingQueueName(queue, this.parts.topology.queue(queue));
  }

  async park(delivery: Parkable, failure: MessageFailureEvent): Promise<void> {
    const route = delivery.canDeadLetter ? this.deadLetterRouteOf(failure) : undefined;
    if (!route) return this.keep(failure, () => delivery.ack());
    try {
      // The broker says nothing of what becomes of a rejected message. A mandatory, confirmed publish does.
      const { sender } = this.parts;
      const { exchange, routingKey = failure.message.properties.receivedRoutingKey ?? '' } = route;
      const message = asDeadLetter(failure.message, this.parts.user, route.routingKey === undefined);
      await sender.send(sender.createSend({ exchange, routingKey, message, mandatory: true }));
    } catch (error) {
      if (canNeverBeSent(error)) {
        return this.leaveToBroker(delivery, failure, route);
      }
      if (!(error instanceof BrokerError || hasCode(error, UNROUTABLE) || hasCode(error, 'NACKED'))) throw error;
      const why = `its dead-letter exchange "${route.exchange}" did not bring it to a queue`;
      return this.keep(failure, () => delivery.ack(), `, since ${why}`);
    }
    delivery.ack();
    this.announce(failure, `through the dead-letter exchange "${route.exchange}"`, route.exchange);
  }

  announce(failure: MessageFailureEvent, where: string, destination?: string): void {
    this.tell(failure, `from "${failure.queue}" ${where}`, destination);
  }

  /** For a delayed message that has reached no queue, but the one where it is parked. */
  announceUndelivered(failure: MessageFailureEvent): void {
    this.tell(failure, `in "${failure.queue}"`, failure.queue);
  }

  private tell(failure: MessageFailureEvent, where: string, destination: string | undefined): void {
    const { queue, message, error, listenerId } = failure;
    const { messageId } = message.properties;
    this.parts.logger.error(
      { err: error, listenerId, queue, messageId, destination },
      `Parked message ${messageId ?? '(no id)'} ${where}: ${messageOf(error)}`,
    );
    this.parts.events.announce('parked', { ...failure, destination });
  }

  private deadLetterRouteOf({ queue }: MessageFailureEvent): Route | undefined {
    const values = this.parts.topology.queue(queue)?.arguments;
    const exchange = values?.['x-dead-letter-exchange'];
    const routingKey = values?.['x-dead-letter-routing-key'];
    if (typeof exchange !== 'string' || (exchange === '' && typeof routingKey !== 'string')) return undefined;
    return { exchange, routingKey: typeof routingKey === 'string' ? routingKey : undefined };
  }

  /** Only the broker can use this route, as with an internal exchange. It may lead nowhere, so a copy is kept too. */
  private async leaveToBroker(delivery: Parkable, failure: MessageFailureEvent, { exchange }: Route): Promise<void> {
    try {
      await this.keep(failure, () => delivery.deadLetter(), `, and rejected it to "${exchange}"`);
    } catch (error) {
      if (!canNeverBeSent(error)) throw error;
      delivery.deadLetter();
      this.announce(failure, `by rejecting it to "${exchange}", unconfirmed (${messageOf(error)})`, exchange);
    }
  }

  private async keep(failure: MessageFailureEvent, settle: () => void, remark: string = ''): Promise<void> {
    const destination = this.queueNameFor(failure.queue);
    const first = this.firstCopies.get(destination);
    const stored = first ? first.then(() => this.store(failure, destination)) : this.store(failure, destination);
    if (!first) this.firstCopies.set(destination, stored.catch(ignore));
    await stored;
    settle();
    this.announce(failure, `in "${destination}"${remark}`, destination);
  }

  /** Where the message's own headers all but fill a frame, the copy says less about the failure, or nothing. */
  private async store({ message, queue, error }: MessageFailureEvent, destination: string): Promise<void> {
    const copy = (): Message => lastingCopyOf(message, this.parts.user);
    const bare = (): Message => {
      const properties = message.properties.clone().removeHeader('CC');
      return new Message(message.body, Object.assign(properties, { expiration: undefined }));
    };
    const ifTooLarge =
      (smaller: () => Message) =>
      (refusal: unknown): Promise<void> =>
        hasCode(refusal, 'INVALID_MESSAGE') ? this.send(smaller(), queue, destination) : Promise.reject(refusal);
    await this.send(withFailure(copy(), error), queue, destination)
      .catch(ifTooLarge(() => withFailure(copy(), error, SHORT_FAILURE_TEXT)))
      .catch(ifTooLarge(bare));
  }

  private async send(copy: Message, queue: string, destination: string): Promise<void> {
    const { sender, consumerLink } = this.parts;
    try {
      await sender.sendToQueue(destination, copy);
    } catch (error) {
      if (!hasCode(error, UNROUTABLE)) throw error;
      await consumerLink.run(async (connection) =>
        declare(connection, parkingQueue(destination, await this.isQuorum(connection, queue), connection.majorVersion)),
      );
      await sender.sendToQueue(destination, copy);
    }
  }

  private async isQuorum(connection: Connection, queue: string): Promise<boolean> {
    const known = this.parts.topology.queue(queue);
    if (known?.arguments['x-queue-type'] !== undefined || known?.exclusive) return known.quorum;
    return isQuorumQueue(connection, queue).catch((error: unknown) =>
      error instanceof BrokerError ? false : Promise.reject(error),
    );
  }
}
