import { Broker, type BrokerLogger, type BrokerModel, type PublishEvent } from '#broker';
import type { RabbitTestOptions } from './options.js';
import type { Reading, TestBroker } from './test-broker.js';
import type { Timeline } from './timeline.js';
import { Wires } from './wires.js';

/** Its warnings would mostly be about the faults that the test has asked for. */
const ONLY_ERRORS: BrokerLogger = { info: (): void => {}, warn: (): void => {}, error: console.error };

/** Bundled brokers in memory, on free ports, that follow the test's clock. */
export class PrivateBrokers implements TestBroker {
  readonly followsClock = true;
  private readonly brokers = new Map<string, Broker>();
  private readonly wires = new Wires();

  constructor(
    private readonly options: RabbitTestOptions['broker'],
    private readonly timeline: Timeline,
    private readonly tap: (event: PublishEvent) => void,
  ) {}

  async urlFor(address: string): Promise<string> {
    return (this.brokers.get(address) ?? (await this.start(address))).url;
  }

  models(): BrokerModel[] {
    return [...this.brokers.values()].map((broker) => broker.model);
  }

  read(): Reading {
    const sessions = this.models().flatMap((model) => [...model.sessions]);
    const blocked = sessions.filter((session) => session.blocked);
    return this.wires.read(new Set(blocked.map((session) => session.connection?.socket)));
  }

  checkAdvance(): void {}

  async pass(): Promise<void> {}

  async dropConnections(): Promise<void> {
    this.wires.cut();
  }

  async close(): Promise<void> {
    this.wires.close();
    await Promise.all([...this.brokers.values()].map((broker) => broker.close()));
  }

  private async start(address: string): Promise<Broker> {
    const fixed = { host: '127.0.0.1', port: 0, dataDir: undefined, clock: this.timeline.clock };
    const broker = await Broker.start({ logger: ONLY_ERRORS, ...this.options, ...fixed });
    this.brokers.set(address, broker);
    this.wires.watch(broker.host, broker.port);
    broker.model.taps.all.add(this.tap);
    return broker;
  }
}
