import { ACKS_PASSED_AT_ONCE, awaitAcks, countTakers } from '../connection/ack-wait.js';
import type { Channel } from '../connection/channel.js';
import type { Link } from '../connection/link.js';
import { CONNECTION_LOST, explained } from '../connection/refusal.js';
import type { Publication } from '../connection/wire.js';
import { AmqpError, hasCode, messageOf } from '../errors.js';
import type { Message } from '../message.js';
import type { PendingSends, Send } from '../sending/send.js';
import { UNROUTABLE, unroutableError } from '../sending/send-errors.js';
import { ignore } from '../support/async.js';
import { within } from '../support/time.js';
import { type HeldSend, UnitOfWork } from './unit-of-work.js';

export interface TransactionParts {
  readonly publisherLink: Link;
  readonly consumerLink: Link;
  readonly pending: PendingSends;
  readonly sendTimeout: number;
  /** Readies a received message for going back. Resolves to true if a copy has taken its place. */
  replaceIfWorn(message: Message): Promise<boolean>;
}

const MAY_HAVE_COMMITTED = 'It may or may not have been committed.';

const tagOf = ({ properties }: Message): number => properties.deliveryTag as number;

/** Sends that are held back for one AMQP transaction, and receipts that are left unacknowledged until it commits. */
export class AmqpTransaction extends UnitOfWork {
  private readonly sends: Send[] = [];
  private readonly receipts: Message[] = [];
  private receiving: Promise<Channel> | undefined;

  constructor(private readonly parts: TransactionParts) {
    super();
  }

  hold({ publication, sender, compression }: HeldSend): Promise<void> {
    const send = sender.createSend(publication, compression);
    if (!send.admitTo(this.parts.pending)) return send.done;
    send.done.catch(ignore);
    this.sends.push(send);
    return Promise.resolve();
  }

  receivingChannel(): Promise<Channel> {
    this.receiving ??= this.parts.consumerLink.run((connection) => connection.openChannel());
    return this.receiving;
  }

  /** The caller gets the message to change as it likes, so `message` should be a copy. */
  ackOnCommit(message: Message): void {
    this.receipts.push(message);
  }

  /** The sends go first: a failure between the two repeats a message, where the other order would lose one. */
  protected async apply(committed: () => void): Promise<void> {
    const receiving = await this.receiving;
    if (receiving?.failure && this.receipts.length > 0) throw receiving.failure;
    const unroutable = this.sends.length > 0 ? await this.publish() : undefined;
    committed();
    if (unroutable)
      throw new AmqpError(UNROUTABLE, `${unroutable.message} The transaction's other sends were committed.`);
    if (receiving) await this.acknowledge(receiving, this.receipts.splice(0));
  }

  /** Closing the channel hands back whatever was received and not acknowledged. */
  protected async discard(): Promise<void> {
    for (const send of this.sends.splice(0)) send.succeed();
    const { receiving } = this;
    this.receiving = undefined;
    const channel = await receiving?.catch(() => undefined);
    const replaced: Message[] = [];
    for (const message of this.receipts.splice(0)) {
      if (channel?.open && (await this.parts.replaceIfWorn(message))) replaced.push(message);
    }
    if (channel) await this.acknowledge(channel, replaced).then(() => channel.close());
  }

  /** Resolves when the channel can be closed without losing these acks. */
  private async acknowledge(channel: Channel, messages: readonly Message[]): Promise<void> {
    const connection = messages.length > ACKS_PASSED_AT_ONCE ? this.parts.consumerLink.current : undefined;
    for (const queue of new Set(messages.map(({ properties }) => properties.consumerQueue as string))) {
      const own = messages.filter(({ properties }) => properties.consumerQueue === queue);
      const takers = (connection && (await countTakers(connection, queue))) ?? 0;
      for (const message of own) channel.ack(tagOf(message));
      if (connection && takers >= own.length) await awaitAcks(connection, queue, takers - own.length);
    }
  }

  /** Resolves to the error of a send that reached no queue, if there was one. */
  private async publish(): Promise<AmqpError | undefined> {
    const { publisherLink, sendTimeout } = this.parts;
    let abandoned = false;
    const committed = publisherLink.run(async ({ pool }) =>
      pool.use((channel) => this.commitOn(channel, () => abandoned)),
    );
    if (await within(sendTimeout, committed)) return committed;
    abandoned = true;
    const code = publisherLink.blocked === undefined ? 'SEND_TIMEOUT' : 'BLOCKED';
    const fate = this.mayHaveCommitted ? MAY_HAVE_COMMITTED : 'It was not committed.';
    throw new AmqpError(code, `The broker did not answer the transaction within ${sendTimeout} ms. ${fate}`);
  }

  private async commitOn(channel: Channel, abandoned: () => boolean): Promise<AmqpError | undefined> {
    let unroutable: AmqpError | undefined;
    try {
      await channel.tx('select');
      channel.observePublishes({
        confirmed: ignore,
        drained: ignore,
        returned: (exchange: string, routingKey: string): void => {
          unroutable ??= unroutableError({ exchange, routingKey });
        },
      });
      for (const send of [...this.sends]) {
        if (!send.original) await send.done;
        if (abandoned()) return undefined;
        channel.publish(send.prepared ?? ((await send.prepare?.(send.original as Publication)) as Publication));
      }
      if (abandoned()) return undefined;
      if (channel.failure) throw channel.failure;
      this.mayHaveCommitted = true;
      await channel.tx('commit');
      return unroutable;
    } catch (error) {
      throw this.commitFailure(error);
    } finally {
      // A channel cannot leave transaction mode, so it does not go back to the pool.
      await channel.close();
    }
  }

  private commitFailure(error: unknown): unknown {
    if (this.mayHaveCommitted && hasCode(error, CONNECTION_LOST)) {
      const message = `The connection was lost during a commit. ${MAY_HAVE_COMMITTED}`;
      return new AmqpError('COMMIT_UNKNOWN', message, { cause: error });
    }
    // The broker refuses a publish before it comes to the commit, but a full queue only during it.
    const isPartial = messageOf(error).includes('partial tx completion');
    this.mayHaveCommitted &&= isPartial;
    const fate = isPartial ? 'A queue refused a message, and the other sends were committed.' : '';
    return explained(error, 'commit the transaction', fate);
  }
}
