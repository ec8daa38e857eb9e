import { setTimeout } from 'node:timers/promises';
import { RabbitTestError } from './errors.js';
import type { Reading, TestBroker } from './test-broker.js';
import type { Timeline } from './timeline.js';
import type { WatchedConnection } from './watched-connection.js';

const LONGEST_ADVANCE = 60_000;

/** A RabbitMQ, which can only be asked from outside and keeps its own time. */
export class RealBroker implements TestBroker {
  readonly followsClock = false;

  constructor(
    private readonly url: string,
    private readonly timeline: Timeline,
  ) {}

  async urlFor(): Promise<string> {
    return this.url;
  }

  models(purpose: string): never {
    throw new RabbitTestError(
      'NEEDS_BUNDLED_BROKER',
      `${purpose} needs the private broker, and this test runs on a RabbitMQ. Skip it there, or leave out the url option.`,
    );
  }

  /** A queue answers only after it has sent off the deliveries that were due before the question. */
  async read(connections: readonly WatchedConnection[]): Promise<Reading> {
    if (connections.some((watched) => watched.busy(watched.timedCalls === watched.inHand).length > 0))
      return { busy: [], progress: 0 };
    // A listener that waits for the clock or for a manual ack may have used up its prefetch.
    const isClockAwaited = Number.isFinite(this.timeline.nextDue);
    const asked = connections.flatMap(({ listeners, connection: { admin } }) =>
      listeners.flatMap(({ queues, settings, status }) =>
        queues.map(async (queue) => {
          const ready = (await admin.getQueueInfo(queue))?.messageCount ?? 0;
          return {
            queue,
            ready,
            isDue: ready > 0 && !isClockAwaited && settings.ackMode !== 'manual' && status.state !== 'paused',
          };
        }),
      ),
    );
    const answers = await Promise.all(asked);
    return {
      busy: answers.filter(({ isDue }) => isDue).map(({ queue, ready }) => `queue "${queue}" has ${ready} to deliver`),
      progress: answers.reduce((sum, { ready }) => sum + ready, 0),
    };
  }

  checkAdvance(milliseconds: number): void {
    if (milliseconds <= LONGEST_ADVANCE) return;
    throw new RabbitTestError(
      'NEEDS_BUNDLED_BROKER',
      `A RabbitMQ's time cannot be skipped, so clock.advance(${milliseconds}) would wait that long, and ` +
        `${LONGEST_ADVANCE} ms is the most. Make the delay a setting, and shorten it with the properties option.`,
    );
  }

  pass(milliseconds: number): Promise<void> {
    return setTimeout(milliseconds);
  }

  async dropConnections(connections: readonly WatchedConnection[]): Promise<void> {
    const links = connections.flatMap(({ parts }) => [parts.consumerLink, parts.publisherLink]);
    await Promise.all(links.map((link) => link.current?.close()));
  }

  async close(): Promise<void> {}
}
