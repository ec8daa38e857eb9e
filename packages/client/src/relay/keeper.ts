import type { Channel } from '../connection/channel.js';
import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import type { DelayTopology } from '../delay/delay-topology.js';
import { SHARED_LANE } from '../delay/delay-topology.js';
import type { FixedDelays } from '../delay/fixed-delays.js';
import type { Ladder } from '../delay/ladder.js';
import { exists } from '../delay/own-declarations.js';
import type { Routes } from '../delay/routes.js';
import { hasCode, messageOf } from '../errors.js';
import type { Logger } from '../logger.js';
import type { Message } from '../message.js';
import type { Returns } from '../parking/returns.js';
import { Send } from '../sending/send.js';
import type { Sender } from '../sending/sender.js';
import type { Activity } from '../support/activity.js';
import { ignore } from '../support/async.js';
import { DelayedMessage } from './delayed-message.js';
import { ExpiryWatch } from './expiry-watch.js';

const LAST_ROUND = 1000;
/** RabbitMQ logs an error for each look at what is not there, so the looks grow rare. */
const SURVEYS = { shortest: 2000, longest: 900_000 };

export interface KeeperParts {
  readonly topology: DelayTopology;
  readonly link: Link;
  readonly publisherLink: Link;
  readonly ladder: Ladder;
  readonly fixed: FixedDelays;
  readonly routes: Routes;
  readonly sender: Sender;
  readonly returns: Returns;
  readonly logger: Logger;
  readonly admitting: Activity;
  readonly user: string | undefined;
  onDamage(): void;
  /** Those that the application attends to, and the ways out of them. */
  repairLanes(connection: Connection): Promise<unknown>;
}

/** Keeps the queues in which delays wait from an `expires` policy, and declares again those that have gone. */
export class Keeper {
  private readonly expiry = new ExpiryWatch();
  /** Queues whose first message could not be sent anew. */
  private readonly unmovable = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private abandonRound = ignore;
  private isStopped = false;
  private lastSurvey = Number.NEGATIVE_INFINITY;

  constructor(private readonly parts: KeeperParts) {}

  start(): void {
    if (!this.isStopped) this.timer ??= setTimeout(this.tick, this.expiry.period).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.abandonRound();
  }

  /** A round may be waiting for a connection, and a shutdown need not. */
  private untilStopped(round: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.abandonRound = (): void => void setTimeout(resolve, LAST_ROUND).unref();
      round.then(resolve, reject);
    });
  }

  private readonly tick = async (): Promise<void> => {
    const { link, logger, admitting } = this.parts;
    try {
      if (link.current) await admitting.track(this.untilStopped(this.keep(link.current)));
    } catch (error) {
      logger.debug({ err: error }, `Could not look after the queues of delays: ${messageOf(error)}`);
    }
    this.timer = undefined;
    this.start();
  };

  private async keep(connection: Connection): Promise<void> {
    const { topology, ladder, fixed, onDamage } = this.parts;
    const { expiry } = this;
    const now = performance.now();
    // The canary may have expired under an earlier process.
    if (!expiry.hasLooked) await ladder.reach(0)?.catch(ignore);
    if (!expiry.isSettled) expiry.observe(await exists(connection, 'queue', topology.canary), performance.now());
    const surveyPeriod = Math.min(Math.max(expiry.safeTime, expiry.isSettled ? 0 : SURVEYS.shortest), SURVEYS.longest);
    if (now - this.lastSurvey >= surveyPeriod) {
      this.lastSurvey = now;
      await Promise.all([ladder.survey(connection), fixed.survey(connection)]);
    }
    const results = await Promise.allSettled([
      connection.pool.use(async (channel) => {
        for (const exchange of ladder.exchanges) await channel.checkExchange(exchange);
      }),
      connection.checkQueue(topology.parked),
      connection.checkQueue(topology.copies),
      this.useIfIdle(connection, topology.laneQueue(SHARED_LANE).name),
      this.useEach(connection, [...ladder.queues, ...fixed.queues]),
    ]);
    if (!results.some((result) => result.status === 'rejected' && hasCode(result.reason, 'NOT_FOUND'))) return;
    onDamage();
    await ladder.reach(ladder.height);
    await this.parts.repairLanes(connection);
  }

  /** A lane that holds messages now is empty within seconds. */
  private useIfIdle({ getters }: Connection, queue: string): Promise<void> {
    return getters.use(async (channel) => {
      const { messageCount, consumerCount } = await channel.checkQueue(queue);
      const message = messageCount + consumerCount === 0 && (await channel.get(queue));
      if (message) channel.requeue(tagOf(message));
    });
  }

  /** Only a consumer or a get counts as use of a quorum queue. Declaring it again does not. */
  private async useEach({ getters }: Connection, queues: readonly string[]): Promise<void> {
    let failure: unknown;
    for (const queue of queues) {
      await getters
        .use((channel) => this.use(channel, queue))
        .catch((error: unknown) => {
          if (hasCode(error, 'NOT_FOUND')) this.parts.fixed.forget(queue);
          if (!hasCode(failure, 'NOT_FOUND')) failure = error;
        });
    }
    if (failure) throw failure;
  }

  /** A message that went back would count toward a policy's delivery limit, so it sets out anew for its time left. */
  private async use(channel: Channel, queue: string): Promise<void> {
    const { routes, sender, returns, publisherLink, user } = this.parts;
    // Where it could only go back, it is left alone unless a policy is known to threaten its queue.
    const mayBeStuck = publisherLink.blocked !== undefined || this.unmovable.has(queue);
    if (mayBeStuck && !this.expiry.isSettled && (await channel.checkQueue(queue)).messageCount > 0) return;
    this.unmovable.delete(queue);
    const message = await channel.get(queue);
    if (!message) return;
    const requeue = (): void => {
      if (publisherLink.blocked === undefined) this.unmovable.add(queue);
      channel.requeue(tagOf(message));
    };
    const delayed = DelayedMessage.open(message, user);
    if (!delayed || delayed.isForeign || publisherLink.blocked !== undefined) return requeue();
    const send = new Send(delayed, false, (publication) => routes.byLadder(publication, delayed.itinerary));
    await sender
      .sendDelayed(send)
      .finally(returns.onBlocked(() => send.fail(new Error('The broker has blocked publishers.'))))
      .then(() => channel.ack(tagOf(message)), requeue);
  }
}

const tagOf = ({ properties }: Message): number => properties.deliveryTag as number;
