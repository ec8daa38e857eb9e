import { brokerConsoleLogger } from '#conventions';
import { Access } from './access/index.js';
import { ADAPTERS } from './adapters.js';
import { listenAmqp, listenAmqps } from './amqp/listen.js';
import { urlHost } from './bind-port.js';
import type { Listener, ListenerContext, ListenerProtocol } from './listener.js';
import { resolveLimits } from './model/limits.js';
import { escapingLogger } from './model/logger.js';
import { BrokerModel } from './model/model.js';
import type { BrokerOptions } from './options.js';

interface OpenListener extends Listener {
  readonly protocol: ListenerProtocol;
  readonly host: string;
}

/**
 * An AMQP 0-9-1 broker that behaves as RabbitMQ 4.2 does, in this process.
 *
 * @example
 * const broker = await Broker.start({ port: 0 });
 * // connect any client to broker.url
 * await broker.close();
 */
export class Broker implements AsyncDisposable {
  private readonly listeners: OpenListener[] = [];
  private closed: Promise<void> | undefined;

  private constructor(
    /** The broker's live state, for test tools. Its shape may change in any release. */
    readonly model: BrokerModel,
    readonly host: string,
  ) {}

  /** Resolves once every listener that was asked for accepts connections. If it fails, nothing is left open. */
  static async start(options: BrokerOptions = {}): Promise<Broker> {
    const limits = resolveLimits(options);
    const logger = options.logger ? escapingLogger(options.logger) : brokerConsoleLogger('warn');
    const { dataDir } = options;
    const store =
      dataDir === undefined ? undefined : await (await import('./store/index.js')).openStore(dataDir, logger);
    let broker: Broker | undefined;
    try {
      const access = new Access(store);
      const model = new BrokerModel({ ...options, access, limits, logger, store });
      broker = new Broker(model, options.host ?? '127.0.0.1');
      model.restore();
      if (access.isNew) model.addVhost({ name: '/' });
      const context = { model, access, logger, listeners: broker.listeners };
      if (options.definitions !== undefined) {
        const { loadDefinitions } = await import('./definitions/index.js');
        await loadDefinitions(options.definitions, context);
      }
      await broker.listen(context, options);
      return broker;
    } catch (error) {
      await (broker ?? store)?.close();
      throw error;
    }
  }

  /** The AMQP port. */
  get port(): number {
    return this.portOf('amqp') as number;
  }

  /** Such as `amqp://127.0.0.1:5672`. Clients log in as `guest` when a URL names no user. */
  get url(): string {
    return this.urlOf('amqp', 'amqp') as string;
  }

  /** Such as `amqps://127.0.0.1:5671`, if `tls` was given. */
  get tlsUrl(): string | undefined {
    return this.urlOf('amqp/ssl', 'amqps');
  }

  /** Such as `http://127.0.0.1:15672`, if `managementPort` was given. */
  get managementUrl(): string | undefined {
    return this.urlOf('http', 'http');
  }

  get stompPort(): number | undefined {
    return this.portOf('stomp');
  }

  /** Such as `ws://127.0.0.1:15674/ws`, if `webStompPort` was given. */
  get webStompUrl(): string | undefined {
    return this.urlOf('http/web-stomp', 'ws', '/ws');
  }

  /** Closes every connection, flushes the data directory, and leaves nothing that keeps the process alive. */
  close(): Promise<void> {
    this.closed ??= this.model.close().finally(() => Promise.all(this.listeners.map((listener) => listener.close())));
    return this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async listen(context: ListenerContext, options: BrokerOptions): Promise<void> {
    const { model, host } = this;
    const add = (protocol: ListenerProtocol, listener: Listener): void => {
      this.listeners.push({ protocol, host, port: listener.port, close: () => listener.close() });
    };
    add('amqp', await listenAmqp(model, host, options.port ?? 5672));
    if (options.tls) add('amqp/ssl', await listenAmqps(model, host, options.tls));
    for (const { protocol, portOption, load } of ADAPTERS) {
      const port = options[portOption];
      if (port === undefined) continue;
      const { listen } = await load();
      add(protocol, await listen(context, { host, port, allowedOrigins: options.allowedOrigins ?? [] }));
    }
  }

  private portOf(protocol: ListenerProtocol): number | undefined {
    return this.listeners.find((listener) => listener.protocol === protocol)?.port;
  }

  private urlOf(protocol: ListenerProtocol, scheme: string, path = ''): string | undefined {
    const port = this.portOf(protocol);
    return port === undefined ? undefined : `${scheme}://${urlHost(this.host)}:${port}${path}`;
  }
}
