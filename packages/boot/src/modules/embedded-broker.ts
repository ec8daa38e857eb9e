import type { Broker, BrokerOptions } from '#broker';
import { AmqpError, type ClientOptions, type Logger, messageOf, readOption } from '#client';
import { InvalidSettingError } from '../errors.js';
import type { RabbitOptions } from '../options.js';
import { EMBEDDED } from '../settings/catalogue.js';
import { hasAddress } from '../settings/merge.js';
import type { ConnectionSetup, Module, ModuleHost } from './module.js';

/** Starts the bundled broker for each connection that asks for it and names no other. */
export class EmbeddedBrokerModule implements Module {
  readonly name = 'the embedded broker';
  private readonly brokers: Broker[] = [];

  constructor(private readonly nodeEnv: string | undefined) {}

  async beforeConnect(setup: ConnectionSetup, { logger }: ModuleHost): Promise<ConnectionSetup> {
    const embedded = embeddedOptions(setup.options, this.nodeEnv);
    if (!embedded) return setup;
    const broker = await startEmbedded(embedded, logger);
    this.brokers.push(broker);
    return { ...setup, options: pointAt(broker, setup.options, embedded), broker };
  }

  async close(): Promise<void> {
    await Promise.all(this.brokers.map((broker) => broker.close()));
  }
}

/** The options for the bundled broker, if it is wanted and no other broker is named. */
function embeddedOptions(options: RabbitOptions, nodeEnv: string | undefined): BrokerOptions | undefined {
  const embedded = readOption(EMBEDDED, options.embedded ?? false, 'rabbitmq.embedded') as boolean | BrokerOptions;
  if (!embedded || hasAddress(options)) return undefined;
  const given = embedded === true ? {} : embedded;
  if (given.dataDir || nodeEnv?.trim().toLowerCase() !== 'production') return given;
  throw new InvalidSettingError(
    'No broker address is set, and under NODE_ENV=production the embedded broker is refused in memory, where a restart ' +
      'would lose its messages. Set RABBITMQ_URL, or use embedded: { dataDir }.',
  );
}

async function startEmbedded(options: BrokerOptions, logger: Logger): Promise<Broker> {
  const { Broker } = await import('#broker');
  const relay = (level: keyof Logger) => (message: string) => logger[level]({ source: 'broker' }, message);
  try {
    const broker = await Broker.start({
      port: 0,
      logger: { info: relay('debug'), warn: relay('warn'), error: relay('error') },
      ...options,
    });
    const { url, managementUrl } = broker;
    const where = options.dataDir ? `with its data in ${options.dataDir}` : 'in memory';
    const page = managementUrl ? `; its console is at ${managementUrl}` : '';
    logger.info(
      { url, managementUrl },
      `No broker address is set, so the embedded broker runs ${where} at ${url}${page}`,
    );
    return broker;
  } catch (cause) {
    throw new AmqpError('EMBEDDED_BROKER_FAILED', `The embedded broker did not start: ${messageOf(cause)}`, { cause });
  }
}

/** The login in the settings is for another broker, unless the embedded one was given users and vhosts of its own. */
function pointAt(broker: Broker, options: ClientOptions, { definitions }: BrokerOptions): ClientOptions {
  const { username, password, virtualHost, tls: _tls, authMechanism: _mechanism, ...rest } = options;
  return { ...rest, ...(definitions ? { username, password, virtualHost } : {}), url: broker.url };
}
