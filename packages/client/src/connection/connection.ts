import { type ChannelModel, connect, credentials } from 'amqplib';
import { AmqpError, messageOf } from '../errors.js';
import type { ClientSettings } from '../options/types.js';
import { ignore, onAbort } from '../support/async.js';
import { blockedWithin, watchEventLoop } from '../support/event-loop.js';
import { goodbyeTimeout, within } from '../support/time.js';
import type { Address } from './address.js';
import { heartbeatOf, readDirectly, socketOf, writeDirectly } from './amqplib-internals.js';
import { Channel, type QueueInfo } from './channel.js';
import { ChannelPool } from './channel-pool.js';
import { type ProbeResult, probe } from './probe.js';
import { CONNECTION_LOST, connectFailure, refusalIn } from './refusal.js';
import { SilenceWatch } from './silence-watch.js';
import { writeQueueOf } from './write-queue.js';

const WRITE_BUFFER_BYTES = 256 * 1024;
/** The news of a connection that was dropped during a block of the event loop comes this soon after it. */
const SOON_AFTER_BLOCK = 15_000;

/** One AMQP connection, from its handshake to its end. It never reconnects. */
export class Connection {
  readonly pool = new ChannelPool(() => this.openChannel());
  /** A receiver keeps its channel while it parks a message, which takes channels from `pool`. */
  readonly getters = new ChannelPool(() => this.openChannel());
  /** Resolves, with the reason, when the connection has ended. */
  readonly closed: Promise<Error>;
  open = true;
  /** Milliseconds for which the event loop was blocked just before the end, if that outlasted the heartbeat. */
  fatalBlock: number | undefined;
  private pingChannel: Channel | undefined;

  private constructor(
    private readonly model: ChannelModel,
    private readonly socket: AbortController,
    readonly address: Address,
    private readonly settings: ClientSettings,
    private readonly shutdown: AbortSignal | undefined,
  ) {
    writeDirectly(model);
    readDirectly(model);
    model.on('error', ignore);
    this.closed = new Promise((resolve) => {
      model.once('close', (error?: Error) => {
        this.open = false;
        // amqplib only half-closes the socket, which a dead peer would keep open. The wait lets its last frame out.
        setImmediate(() => socket.abort());
        resolve(refusalIn(error) ?? error ?? new Error('Closed by the application'));
      });
    });
  }

  static async open(
    address: Address,
    name: string,
    settings: ClientSettings,
    signal?: AbortSignal,
  ): Promise<Connection> {
    const socket = new AbortController();
    const abort = (): void => socket.abort();
    const byCertificate = settings.authMechanism === 'external';
    const timer = setTimeout(abort, settings.connectionTimeout);
    const detach = onAbort(signal, abort);
    try {
      const model = await connect(
        {
          protocol: address.tls ? 'amqps' : 'amqp',
          hostname: address.host,
          port: address.port,
          username: address.username,
          password: address.password,
          vhost: encodeURIComponent(address.virtualHost),
          heartbeat: address.heartbeatSeconds,
        },
        {
          ...address.tls,
          ...(byCertificate && { credentials: credentials.external() }),
          ...{ signal: socket.signal, highWaterMark: WRITE_BUFFER_BYTES },
          noDelay: true,
          clientProperties: { connection_name: name },
        } as Parameters<typeof connect>[1] & { recovery?: undefined },
      );
      return new Connection(model, socket, address, settings, signal);
    } catch (error) {
      const timedOut = socket.signal.aborted && new Error(`no answer within ${settings.connectionTimeout} ms`);
      throw connectFailure(timedOut || error, address, byCertificate);
    } finally {
      clearTimeout(timer);
      detach();
    }
  }

  checkQueue(name: string): Promise<QueueInfo> {
    return this.pool.use((channel) => channel.checkQueue(name));
  }

  /** Before RabbitMQ 4.3, an overdue acknowledgement closes the channel. */
  get cancelsOnAckTimeout(): boolean {
    return String(this.model.connection.serverProperties.version).localeCompare('4.3', 'en', { numeric: true }) >= 0;
  }

  get majorVersion(): number {
    return Number.parseInt(this.model.connection.serverProperties.version, 10);
  }

  /** Whether its delayed exchanges keep what they cannot deliver, and tell of it. The bundled broker's do. */
  get keepsUndelivered(): boolean {
    const { capabilities } = this.model.connection.serverProperties as { capabilities?: Record<string, unknown> };
    return capabilities?.undelivered_notices === true;
  }

  /** As agreed with the broker, in milliseconds. 0 is off. */
  get heartbeat(): number {
    return heartbeatOf(this.model);
  }

  /** `listener` gets the broker's reason when it blocks publishers, and `undefined` when it stops. */
  onBlocked(listener: (reason: string | undefined) => void): void {
    this.model.on('blocked', listener).on('unblocked', () => listener(undefined));
  }

  /** Ends the connection if the broker falls silent. Turning heartbeats off turns this off too. */
  watchForSilence(): void {
    const { heartbeat } = this;
    if (heartbeat === 0 || !this.open) return;
    const socket = socketOf(this.model);
    const watch = new SilenceWatch({
      socket,
      writeQueue: (): number => writeQueueOf(socket),
      ping: (): Promise<void> => this.ping(),
      probe: (): Promise<ProbeResult> => probe(this.address, this.settings.connectionTimeout, this.socket.signal),
      giveUp: (reason: string): void => void socket.destroy(new Error(reason)),
    });
    this.onBlocked((reason) => {
      watch.blocked = reason !== undefined;
    });
    const stop = watchEventLoop(() => watch.tick());
    this.model.once('close', () => {
      const blocked = blockedWithin(SOON_AFTER_BLOCK);
      if (blocked >= heartbeat) this.fatalBlock = blocked;
      stop();
    });
  }

  async openChannel(mode?: 'confirm'): Promise<Channel> {
    try {
      const channel = new Channel(await (mode ? this.model.createConfirmChannel() : this.model.createChannel()));
      if (this.open) return channel;
    } catch (error) {
      const message = `Could not open a channel: ${messageOf(error)}.`;
      if (this.open) throw new AmqpError('NO_CHANNEL', message, { cause: error });
    }
    throw new AmqpError(CONNECTION_LOST, 'The connection to the broker was lost.');
  }

  /**
   * Runs an operation that may cost its connection on another one to the same node, which ends with this one. If this
   * one has ended already, it ends with the application.
   */
  async aside<T>(purpose: string, operation: (sibling: Connection) => Promise<T>): Promise<T> {
    const signal = this.open ? this.socket.signal : this.shutdown;
    signal?.throwIfAborted();
    const name = `${this.settings.connectionName}.${purpose}`;
    const sibling = await Connection.open(this.address, name, this.settings, signal);
    const detach = onAbort(signal, () => sibling.socket.abort());
    try {
      return await operation(sibling);
    } catch (error) {
      throw sibling.open ? error : await sibling.closed;
    } finally {
      await sibling.close();
      detach();
    }
  }

  async close(deadline: number = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.open) return;
    await within(goodbyeTimeout(deadline), this.model.close());
    if (this.open) this.socket.abort();
    await this.closed;
  }

  /** On a channel of its own, so that it waits for no other operation. */
  private async ping(): Promise<void> {
    if (!this.pingChannel?.open) this.pingChannel = await this.openChannel();
    await this.pingChannel.ping();
  }
}
