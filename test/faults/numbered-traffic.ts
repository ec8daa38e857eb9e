import {
  Bean,
  Binding,
  BindingBuilder,
  Component,
  Configuration,
  DirectExchange,
  Message,
  Queue,
  type QueueOptions,
  RabbitAdmin,
  RabbitApplication,
  RabbitListener,
  type RabbitOptions,
  RabbitTemplate,
} from 'springhare';
import { expect, onTestFinished } from 'vitest';
import { unique } from '../support/target.js';

class Numbered {
  n!: number;
  /** The earliest moment at which it may arrive. */
  due!: number;
}

const alwaysFails = (n: number) => n % 500 === 1;
const failsOnce = (n: number) => n % 500 === 2;

/** An application that sends itself numbered messages, and the record of what became of each. */
export class NumberedTraffic {
  readonly queue = unique('numbers');
  app!: RabbitApplication;
  sent = 0;
  settled = 0;
  losses = 0;
  private readonly exchange = unique('numbers');
  private readonly resolved: number[] = [];
  private readonly rejections: Record<string, number> = {};
  private readonly handledIds = new Map<number, string>();
  private readonly announcedParked = new Set<number>();
  private readonly early: number[] = [];
  private readonly renamed: number[] = [];
  private delayed = 0;
  private duplicates = 0;

  static async start(rabbitmq: RabbitOptions, queueOptions: QueueOptions = {}): Promise<NumberedTraffic> {
    const traffic = new NumberedTraffic();

    @Configuration()
    class Topology {
      @Bean() queue(): Queue {
        return new Queue(traffic.queue, queueOptions);
      }
      @Bean() exchange(): DirectExchange {
        return new DirectExchange(traffic.exchange, { delayed: true });
      }
      @Bean() binding(): Binding {
        return BindingBuilder.bind(this.queue()).to(this.exchange()).with('number');
      }
    }

    @Component()
    class Counter {
      @RabbitListener({ queues: [traffic.queue], retry: { initialInterval: 4, blocking: false } })
      count(numbered: Numbered, message: Message): void {
        traffic.handle(numbered, message);
      }
    }

    const app = await RabbitApplication.run({
      components: [Topology, Counter],
      settings: false,
      shutdownHooks: false,
      rabbitmq: { logLevel: 'silent', ...rabbitmq },
    });
    onTestFinished(() => app.close());
    app.events.on('lost', () => traffic.losses++);
    app.events.on('parked', ({ message }) => traffic.announcedParked.add(numberOf(message)));
    traffic.app = app;
    return traffic;
  }

  /** Delayed messages that the broker has confirmed, and that have not arrived. */
  get pendingDelays(): number {
    return this.resolved.filter((n) => n % 100 === 0 && !this.handledIds.has(n)).length;
  }

  /** Starts `count` sends. One in a hundred is delayed, by turns through the exchange and straight to the queue. */
  send(count: number, nextDelay: () => number): void {
    const template = this.app.get(RabbitTemplate);
    for (const end = this.sent + count; this.sent < end; ) {
      const n = this.sent++;
      const delay = n % 100 === 0 ? nextDelay() : undefined;
      if (delay) this.delayed++;
      const [exchange, key] = n % 200 === 0 ? ['', this.queue] : [this.exchange, 'number'];
      template
        .convertAndSend(exchange, key, { n, due: performance.now() + (delay ?? 0) }, { delay })
        .then(
          () => this.resolved.push(n),
          ({ code }) => (this.rejections[code] = (this.rejections[code] ?? 0) + 1),
        )
        .then(() => this.settled++);
    }
  }

  /** Waits for the traffic to end, checks that nothing is lost, early or renamed, and gives the counts. */
  async audit(timeout: number) {
    const patience = { timeout, interval: 200 };
    const unaccounted = (parked: Set<number>) =>
      this.resolved.filter((n) => !this.handledIds.has(n) && !parked.has(n)).slice(0, 20);
    await expect.poll(() => this.settled, patience).toBe(this.sent);
    await expect.poll(() => unaccounted(this.announcedParked), patience).toEqual([]);
    const admin = this.app.get(RabbitAdmin);
    await expect.poll(async () => (await admin.getQueueInfo(this.queue))?.messageCount, patience).toBe(0);

    const copies = (await admin.listParked(this.queue, { limit: this.sent })).map(({ message }) => numberOf(message));
    const parked = new Set(copies);
    expect({ lost: unaccounted(parked), early: this.early, renamed: this.renamed }).toEqual({
      lost: [],
      early: [],
      renamed: [],
    });
    expect(copies.filter((n) => !alwaysFails(n))).toEqual([]);
    return {
      sent: this.sent,
      delayed: this.delayed,
      resolved: this.resolved.length,
      rejected: this.rejections,
      handled: this.handledIds.size,
      parked: parked.size,
      duplicates: this.duplicates + copies.length - parked.size,
      connectionsLost: this.losses,
    };
  }

  private handle({ n, due }: Numbered, { properties }: Message): void {
    if (performance.now() < due) this.early.push(n);
    if (alwaysFails(n) || (failsOnce(n) && properties.retryCount === 0)) throw new Error(`${n} fails`);
    const firstId = this.handledIds.get(n);
    if (firstId !== undefined) this.duplicates++;
    if (firstId !== undefined && firstId !== properties.messageId) this.renamed.push(n);
    this.handledIds.set(n, properties.messageId!);
  }
}

const numberOf = ({ body }: Message): number => JSON.parse(String(body)).n;
