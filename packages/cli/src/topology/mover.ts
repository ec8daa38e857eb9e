import { setTimeout } from 'node:timers/promises';
import { type Channel, type Connection, hasCode, type Message, movedCopyOf } from '#client';
import { waitUntil } from './wait.js';

export interface Route {
  readonly from: string;
  /** A fanout exchange whose one binding is the destination. */
  readonly through: string;
  /** The queue that the messages belong to. */
  readonly owner: string;
  /** How many messages may be on their way, and so be repeated after a kill. */
  readonly window: number;
}

export interface Tally {
  done: number;
  /** Of the bodies that were sent on. */
  bytes: number;
  /** Those that the broker had delivered before, perhaps to an apply that copied them and was killed. */
  redelivered: number;
}

/** A message that was routed just before a binding changed, or that a closed channel held, arrives within this time. */
const SETTLING_TIME = 100;

/** Copies what a consumer gets, and acknowledges each message once its copy and all before it are confirmed. */
class Pass {
  failure: Error | undefined;
  /** The channel's nth delivery is its nth publish, so one count serves both. */
  sent = 0;
  acknowledged = 0;
  private readonly confirmedEarly = new Set<number>();

  constructor(
    private readonly channel: Channel,
    private readonly route: Route,
    private readonly tally: Tally,
  ) {
    channel.onClosed((failure) => this.fail(failure));
    channel.observePublishes({
      confirmed: (tag: number, multiple: boolean, accepted: boolean): void =>
        accepted ? this.confirm(tag, multiple) : this.fail(this.stopped('its next queue is full or unavailable')),
      returned: (): void => this.fail(this.stopped('its next queue is gone')),
      drained: (): void => {},
    });
  }

  readonly take = (message: Message | null): void => {
    if (!message) this.fail(this.stopped('the broker cancelled the consumer'));
    if (!message || this.failure) return;
    try {
      this.copy(message);
      this.sent++;
      this.tally.bytes += message.body.length;
      if (message.properties.redelivered) this.tally.redelivered++;
    } catch (error) {
      this.fail(error as Error);
    }
  };

  private copy(message: Message): void {
    try {
      this.publish(movedCopyOf(message, this.route.owner));
    } catch (error) {
      if (!hasCode(error, 'INVALID_MESSAGE')) throw error;
      // Its headers fill a frame, and leave no room to say where it came from.
      message.properties.userId = message.properties.receivedUserId;
      this.publish(message);
    }
  }

  private publish(message: Message): void {
    const routingKey = message.properties.receivedRoutingKey ?? '';
    this.channel.publish({ exchange: this.route.through, routingKey, message, mandatory: true });
  }

  private confirm(tag: number, multiple: boolean): void {
    if (this.failure) return;
    let upTo = multiple ? Math.max(tag, this.acknowledged) : this.acknowledged;
    if (!multiple) this.confirmedEarly.add(tag);
    while (this.confirmedEarly.delete(upTo + 1)) upTo++;
    if (upTo === this.acknowledged) return;
    this.channel.ack(upTo, true);
    this.tally.done += upTo - this.acknowledged;
    this.acknowledged = upTo;
  }

  private stopped(reason: string): Error {
    return new Error(`Could not move a message from '${this.route.from}': ${reason}.`);
  }

  private fail(failure: Error): void {
    this.failure ??= failure;
  }
}

/** Moves about `count` messages, or as many as there are. It puts none back, since a quorum queue would count that. */
async function moveSome(connection: Connection, route: Route, count: number, tally: Tally): Promise<void> {
  const channel = await connection.openChannel('confirm');
  try {
    const pass = new Pass(channel, route, tally);
    const isEmpty = async (): Promise<boolean> => (await connection.checkQueue(route.from)).messageCount === 0;
    await channel.prefetch(route.window);
    const consumer = await channel.consume(route.from, {}, pass.take);
    await waitUntil(async () => pass.failure !== undefined || pass.sent >= count || (await isEmpty()));
    if (!pass.failure) await channel.cancel(consumer);
    await waitUntil(() => pass.failure !== undefined || pass.acknowledged === pass.sent);
    if (pass.failure) throw pass.failure;
    // The answer follows the last acknowledgements, which closing could otherwise overtake.
    await channel.checkQueue(route.from);
  } finally {
    await channel.close();
  }
}

/** Moves messages while more may arrive, until no more than `rest` are left or it stops gaining on them. */
export async function catchUp(connection: Connection, route: Route, tally: Tally, rest: number): Promise<void> {
  for (let before = Infinity; ; ) {
    const { messageCount } = await connection.checkQueue(route.from);
    if (messageCount <= rest || messageCount >= before) return;
    await moveSome(connection, route, messageCount, tally);
    before = messageCount;
  }
}

/** Moves messages until the queue stays empty. Nothing may be able to add more. */
export async function drain(connection: Connection, route: Route, tally: Tally): Promise<void> {
  for (let wasEmpty = false; ; ) {
    const { messageCount } = await connection.checkQueue(route.from);
    if (messageCount === 0 && wasEmpty) return;
    wasEmpty = messageCount === 0;
    await (wasEmpty ? setTimeout(SETTLING_TIME) : moveSome(connection, route, messageCount, tally));
  }
}
