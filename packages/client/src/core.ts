import { inspect } from 'node:util';
import { type Address, addressesOf } from './connection/address.js';
import { Link } from './connection/link.js';
import { DefaultMessageConverter, type MessageConverter, TypeRegistry } from './conversion/index.js';
import { Delayer } from './delay/delayer.js';
import { RabbitEvents } from './events.js';
import type { RabbitInterceptor } from './interceptor.js';
import { consoleLogger, type Logger, withFallback } from './logger.js';
import { resolveClientOptions } from './options/resolve.js';
import type { ClientOptions, ClientSettings } from './options/types.js';
import { Parking } from './parking/parking.js';
import { Sender } from './sending/sender.js';
import { type Clock, systemClock } from './support/time.js';
import { Requester } from './template/requester.js';
import { Transactions } from './template/transaction.js';
import { TopologyRegistry } from './topology/registry.js';

/** The parts that templates, admins and listeners of one connection factory share. Making it does no I/O. */
export class Core {
  readonly settings: ClientSettings;
  readonly addresses: readonly Address[];
  readonly logger: Logger;
  readonly clock: Clock;
  readonly events: RabbitEvents;
  readonly interceptors: RabbitInterceptor[];
  readonly types = new TypeRegistry();
  readonly converter: MessageConverter;
  readonly topology: TopologyRegistry;
  /** Declarations run here too: exclusive queues belong to it, and a broker's alarm does not block it. */
  readonly consumerLink: Link;
  readonly publisherLink: Link;
  readonly delayer: Delayer;
  readonly sender: Sender;
  readonly parking: Parking;
  readonly requester: Requester;
  readonly transactions: Transactions;
  /** The listeners that are not stopped. */
  readonly listeners = new Set<{ readonly queues: readonly string[]; stop(timeout: number): Promise<void> }>();
  /** Whatever holds messages back that must go out before closing. */
  readonly buffers = new Set<{ flush(): Promise<void> }>();
  /** From the start of `close`, which waits only for the listeners that ran by then. */
  closing = false;

  constructor(options: ClientOptions) {
    const settings = resolveClientOptions(options);
    this.settings = settings;
    this.addresses = addressesOf(settings);
    this.logger = settings.logger ? withFallback(settings.logger) : consoleLogger(settings.logLevel);
    this.clock = settings.clock ?? systemClock;
    this.events = new RabbitEvents(this.logger);
    this.interceptors = [...(settings.interceptors ?? [])];
    for (const type of settings.types ?? []) this.types.register(type);
    this.converter =
      settings.messageConverter ??
      new DefaultMessageConverter(this.types, { converters: settings.converters, maxDepth: settings.maxPayloadDepth });
    this.topology = new TopologyRegistry(this.logger);
    this.consumerLink = new Link('consumer', this, (connection) => this.topology.restoreAll(connection));
    // A send that overtook the declarations after a restart of the broker would be refused.
    this.publisherLink = new Link('publisher', this, (_, signal) => this.consumerLink.ready(signal));
    this.delayer = new Delayer(settings.delayPrefix, this.consumerLink, this.topology, this.clock);
    this.sender = new Sender(this.publisherLink, this.delayer, settings);
    this.parking = new Parking(this);
    this.requester = new Requester(this.sender);
    this.transactions = new Transactions(this);
  }

  /** A service that logs itself would otherwise print the password, by way of its template. */
  [inspect.custom](): string {
    return `[${this.addresses.map(({ label }) => label).join(', ')}]`;
  }
}
