import { createHash } from 'node:crypto';
import type { Channel } from '../../connection/channel.js';
import type { Link } from '../../connection/link.js';
import { hasCode } from '../../errors.js';
import { ignore } from '../../support/async.js';
import { MAX_NAME_BYTES } from '../../topology/declarable.js';
import { Queue } from '../../topology/queue.js';

/** The broker removes a marker that nobody came back for. */
const EXPIRES = 86_400_000;

/** The name starts with the queue's, so that the permissions for a parking queue cover it. */
export function markerName(queue: string, suffix: string): string {
  const name = `${queue}.${suffix}`;
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  return `springhare.${createHash('sha256').update(queue).digest('hex').slice(0, 24)}.${suffix}`;
}

/**
 * Empty queues that say, by existing, what a process was about to do. One that outlasts its process tells the next
 * that it died meanwhile. Unlike a message, a declaration passes an alarm, and takes no place in anybody's line.
 */
export class Markers {
  /** Set once the user has turned out to lack the permission. */
  private refusal: unknown;
  private readonly removals = new Map<string, Promise<void>>();
  private readonly leavings = new Map<string, () => Promise<void>>();

  constructor(private readonly link: Link) {}

  /** Resolves to the number of its consumers, or to `undefined` if it does not exist. */
  async find(name: string): Promise<number | undefined> {
    await this.removals.get(name);
    return this.run((channel) => channel.checkQueue(name)).then(
      ({ consumerCount }) => consumerCount,
      (error: unknown) => (hasCode(error, 'NOT_FOUND') ? undefined : Promise.reject(error)),
    );
  }

  async set(name: string): Promise<void> {
    await this.removals.get(name);
    const marker = new Queue(name, { expires: EXPIRES, arguments: { 'x-queue-type': 'classic' } });
    await this.run((channel) => channel.declareQueue(marker));
  }

  /** Consumes from a marker, which shows others that this process lives, until it removes the marker. */
  attend(name: string): Promise<void> {
    return this.link.run(async (connection) => {
      const channel = await connection.openChannel();
      const tag = await channel.consume(name, { exclusive: true }, ignore);
      // RabbitMQ answers a cancel once the queue has let the consumer go, but a close before that.
      this.leavings.set(name, () => channel.cancel(tag).finally(() => channel.close()));
    });
  }

  /** Leaves one that another process attends. It never rejects. */
  remove(name: string): Promise<void> {
    const left = this.leavings.get(name)?.().catch(ignore) ?? Promise.resolve();
    this.leavings.delete(name);
    const removal: Promise<void> = left
      .then(() => this.run((channel) => channel.deleteQueue(name, { ifUnused: true })))
      .then(ignore, ignore)
      .finally(() => this.removals.get(name) === removal && this.removals.delete(name));
    this.removals.set(name, removal);
    return removal;
  }

  /** Resolves when the removals so far are done. */
  removed(): Promise<unknown> {
    return Promise.all(this.removals.values());
  }

  private async run<T>(operation: (channel: Channel) => Promise<T>): Promise<T> {
    if (this.refusal) throw this.refusal;
    try {
      return await this.link.run(({ pool }) => pool.use(operation));
    } catch (error) {
      if (hasCode(error, 'ACCESS_REFUSED')) this.refusal = error;
      throw error;
    }
  }
}
