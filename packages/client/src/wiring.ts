import { inspect } from 'node:util';
import { COPIES_SUFFIX } from '#conventions';
import { addressesOf } from './connection/address.js';
import { Link } from './connection/link.js';
import { ContractCodecs } from './contract/contract-codec.js';
import { DefaultMessageConverter, TypeRegistry } from './conversion/index.js';
import type { Conversion } from './conversion/payload-reader.js';
import { NeededExchanges } from './declaration/needed-exchanges.js';
import { TopologyRegistry } from './declaration/registry.js';
import type { Delayer } from './delay/delayer.js';
import { wireDelays } from './delay-wiring.js';
import { RabbitEvents } from './events.js';
import type { RabbitInterceptor } from './interceptor.js';
import type { ListenerParts } from './listener/assembly.js';
import { NestReplier } from './listener/nest-replier.js';
import { Replier } from './listener/replier.js';
import { RunningListeners } from './listener/running-listeners.js';
import { consoleLogger, withFallback } from './logger.js';
import { resolveClientOptions } from './options/resolve.js';
import type { ClientOptions, ClientSettings } from './options/types.js';
import { ParkedMessages } from './parking/parked-messages.js';
import { Parking } from './parking/parking.js';
import { Returns } from './parking/returns.js';
import type { Relay } from './relay/relay.js';
import { Sender } from './sending/sender.js';
import { systemClock } from './support/time.js';
import { WorkTracker } from './support/work-tracker.js';
import { Receiver } from './template/receiver.js';
import { Requester } from './template/requester.js';
import { SendLine } from './template/send-line.js';
import type { Declarable } from './topology/declarable.js';
import { AmqpTransaction } from './transaction/amqp-transaction.js';
import { UnitsOfWork } from './transaction/unit-of-work.js';

/** What the public classes of one connection factory are made from. Nothing else sees all of it. */
export interface Parts extends ListenerParts {
  readonly interceptors: RabbitInterceptor[];
  readonly sender: Sender;
  readonly delayer: Delayer;
  readonly delays: Relay;
  readonly parked: ParkedMessages;
  readonly receiver: Receiver;
  readonly requester: Requester;
  readonly listeners: RunningListeners;
  readonly codecs: ContractCodecs;
  readonly line: SendLine;
  /** Absent under `declare: false`. */
  readonly neededExchanges: NeededExchanges | undefined;
  declare(declarables: readonly Declarable[]): Promise<void>;
  /** Whatever holds messages back that must go out before closing. */
  readonly buffers: Set<{ flush(): Promise<void> }>;
}

function conversionFor(settings: ClientSettings): Conversion {
  const { messageConverter, converters, maxPayloadDepth: maxDepth, maxDecompressedBytes } = settings;
  const types = new TypeRegistry();
  for (const type of settings.types ?? []) types.register(type);
  const converter =
    messageConverter ?? new DefaultMessageConverter(types, { converters, maxDepth, maxDecompressedBytes });
  return { converter, types, maxDecompressedBytes };
}

/** Makes each part, and gives it what it uses. This does no I/O. */
export function wire(options: ClientOptions): Parts {
  const settings = resolveClientOptions(options);
  const addresses = addressesOf(settings);
  const logger = settings.logger ? withFallback(settings.logger) : consoleLogger(settings.logLevel);
  const clock = settings.clock ?? systemClock;
  const events = new RabbitEvents(logger);
  const interceptors = [...(settings.interceptors ?? [])];
  const conversion = conversionFor(settings);
  const work = new WorkTracker();

  const topology = new TopologyRegistry(logger);
  const linking = { settings, addresses, logger, events };
  // Declarations run here too: exclusive queues belong to it, and a broker's alarm does not block it.
  const consumerLink = new Link('consumer', linking, (connection) => topology.restoreAll(connection));
  // A send that overtook the declarations after a restart of the broker would be refused.
  const publisherLink = new Link('publisher', linking, (_, signal) => consumerLink.ready(signal));

  const { delayer, relayWith } = wireDelays({ settings, link: consumerLink, registry: topology, logger });
  const sender = new Sender(publisherLink, delayer, settings, work.of.sending);
  const logins = new Set(addresses.map(({ username }) => username));
  const [user] = logins.size === 1 && settings.authMechanism === 'plain' ? logins : [];
  const returns = new Returns(sender, publisherLink, topology, user, events);
  const parking = new Parking({ consumerLink, user, topology, sender, events, logger });
  const delays = relayWith({ publisherLink, sender, returns, parking, admitting: work.of.admitting, user });
  events.on('connected', ({ role }) => role === 'consumer' && delays.reconnected());
  const { pending } = sender;
  const { sendTimeout } = settings;
  const transacting = { publisherLink, consumerLink, pending, sendTimeout, replaceIfWorn: returns.replaceIfWorn };
  const units = new UnitsOfWork(() => new AmqpTransaction(transacting), work.of.transacting);
  const { receiving, waiting } = work.of;
  const declare = async (declarables: readonly Declarable[]): Promise<void> => {
    await consumerLink.run((connection) => topology.declare(connection, declarables));
    await delays.declared(declarables);
  };

  const parts: Parts = {
    ...{ settings, logger, clock, events, interceptors, conversion, work },
    ...{ topology, consumerLink, publisherLink, delayer, delays, sender, returns, parking, units },
    parked: new ParkedMessages(consumerLink, sender, parking, returns, settings.delayPrefix + COPIES_SUFFIX, clock),
    receiver: new Receiver({ consumerLink, conversion, parking, returns, units, receiving, logger }),
    requester: new Requester(sender, waiting),
    replier: new Replier(sender, conversion.converter, interceptors),
    nestReplier: new NestReplier(sender, conversion.converter, interceptors),
    listeners: new RunningListeners(),
    buffers: new Set(),
    codecs: new ContractCodecs(conversion),
    line: new SendLine({ pending, work, units, sendTimeout }),
    neededExchanges: settings.declare ? new NeededExchanges(consumerLink, topology, declare) : undefined,
    declare,
  };
  // A service that logs itself would otherwise print the password, by way of its template.
  return Object.assign(parts, {
    [inspect.custom]: (): string => `[${addresses.map(({ label }) => label).join(', ')}]`,
  });
}
