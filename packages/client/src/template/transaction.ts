import { AsyncLocalStorage } from 'node:async_hooks';
import type { Channel } from '../connection/channel.js';
import type { Link } from '../connection/link.js';
import { CONNECTION_LOST, explained } from '../connection/refusal.js';
import type { Publication } from '../connection/wire.js';
import { AmqpError, hasCode } from '../errors.js';
import type { ClientSettings } from '../options/types.js';
import type { Send } from '../sending/send.js';
import { UNROUTABLE, unroutableError } from '../sending/send-errors.js';
import type { Sender } from '../sending/sender.js';
import { Activity } from '../support/activity.js';
import { ignore } from '../support/async.js';
import { within } from '../support/time.js';

interface TransactionContext {
  readonly publisherLink: Link;
  readonly consumerLink: Link;
  readonly sender: Sender;
  readonly settings: ClientSettings;
}

const MAY_HAVE_COMMITTED = 'It may or may not have been committed.';

/** Sends that are held back, and receipts that are left unacknowledged, until the work has succeeded. */
export class Transaction {
  ended = false;
  /** Sends that were begun in the transaction, and are still with a post-processor or an interceptor. */
  readonly approaching = new Activity();
  private conclude!: (committed: boolean) => void;
  /** Resolves to whether the broker is known to have committed the sends. It never rejects. */
  readonly outcome = new Promise<boolean>((resolve) => {
    this.conclude = resolve;
  });
  private readonly sends: Send[] = [];
  private readonly receipts: number[] = [];
  private receiving: Promise<Channel> | undefined;

  constructor(private readonly context: TransactionContext) {}

  hold(send: Send): Promise<void> {
    if (!send.admitTo(this.context.sender.pending)) return send.done;
    send.done.catch(ignore);
    this.sends.push(send);
    return Promise.resolve();
  }

  receivingChannel(): Promise<Channel> {
    this.receiving ??= this.context.consumerLink.run((connection) => connection.openChannel());
    return this.receiving;
  }

  ackOnCommit(tag: number): void {
    this.receipts.push(tag);
  }

  /** The sends go first: a failure between the two repeats a message, where the other order would lose one. */
  async commit(): Promise<void> {
    await this.approaching.idle();
    this.ended = true;
    const receiving = await this.receiving;
    if (receiving?.failure && this.receipts.length > 0) throw receiving.failure;
    if (this.sends.length > 0) await this.publish();
    this.conclude(true);
    for (const tag of this.receipts) receiving?.ack(tag);
  }

  /** Closing the channel hands back whatever was received and not acknowledged. */
  async release(): Promise<void> {
    this.ended = true;
    this.conclude(false);
    for (const send of this.sends) send.succeed();
    await this.receiving?.then((channel) => channel.close(), ignore);
  }

  private async publish(): Promise<void> {
    const { publisherLink, settings } = this.context;
    let abandoned = false;
    const committed = publisherLink.run(async ({ pool }) =>
      pool.use((channel) => this.commitOn(channel, () => abandoned)),
    );
    if (await within(settings.sendTimeout, committed)) return committed;
    abandoned = true;
    const code = publisherLink.blocked === undefined ? 'SEND_TIMEOUT' : 'BLOCKED';
    throw new AmqpError(
      code,
      `The broker did not answer the transaction within ${settings.sendTimeout} ms. ${MAY_HAVE_COMMITTED}`,
    );
  }

  private async commitOn(channel: Channel, abandoned: () => boolean): Promise<void> {
    let returned: AmqpError | undefined;
    let committing = false;
    try {
      await channel.tx('select');
      channel.observePublishes({
        confirmed: ignore,
        drained: ignore,
        returned: (exchange: string, routingKey: string): void => {
          returned ??= unroutableError({ exchange, routingKey });
        },
      });
      for (const send of this.sends) {
        if (!send.original) await send.done;
        if (abandoned()) return;
        channel.publish(send.prepared ?? ((await send.prepare?.(send.original as Publication)) as Publication));
      }
      committing = true;
      await channel.tx('commit');
      this.conclude(true);
    } catch (error) {
      if (!committing || !hasCode(error, CONNECTION_LOST)) throw explained(error, 'commit the transaction');
      throw new AmqpError('COMMIT_UNKNOWN', `The connection was lost during a commit. ${MAY_HAVE_COMMITTED}`, {
        cause: error,
      });
    } finally {
      // A channel cannot leave transaction mode, so it does not go back to the pool.
      await channel.close();
    }
    if (returned) throw new AmqpError(UNROUTABLE, `${returned.message} The transaction's other sends were committed.`);
  }
}

/** Finds the transaction that the calling code runs in. */
export class Transactions {
  private readonly scope = new AsyncLocalStorage<Transaction>();
  private running = 0;

  constructor(private readonly context: TransactionContext) {}

  get current(): Transaction | undefined {
    const transaction = this.running > 0 ? this.scope.getStore() : undefined;
    return transaction?.ended ? undefined : transaction;
  }

  /** Inside another transaction, `work` joins that one. */
  async run<T>(work: () => T | Promise<T>, separate: boolean = false): Promise<T> {
    if (this.current && !separate) return work();
    const transaction = new Transaction(this.context);
    const { activity } = this.context.sender.pending;
    this.running++;
    activity.begin();
    try {
      const result = await this.scope.run(transaction, work);
      await transaction.commit();
      return result;
    } finally {
      await transaction.release();
      activity.end();
      // While it is enabled, it slows every promise in the process.
      if (--this.running === 0) this.scope.disable();
    }
  }
}
