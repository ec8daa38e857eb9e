import { AmqpError, hasCode, messageOf } from '../errors.js';
import type { ConnectionRole, RabbitEvents } from '../events.js';
import type { Logger } from '../logger.js';
import type { ClientSettings } from '../options/types.js';
import { onAbort } from '../support/async.js';
import { jitteredInterval, pause } from '../support/time.js';
import type { Address } from './address.js';
import { Connection } from './connection.js';
import { CONNECTION_LOST, UNREACHABLE } from './refusal.js';

export interface ConnectionStatus {
  role: ConnectionRole;
  /** `idle` is before first use, and after a start-up that failed. */
  state: 'idle' | 'connecting' | 'connected' | 'blocked' | 'closed';
  /** `host:port`, while connected. */
  address?: string;
  /** Why it is blocked, or why it is not connected. */
  reason?: string;
}

export interface LinkContext {
  readonly settings: ClientSettings;
  readonly addresses: readonly Address[];
  readonly logger: Logger;
  readonly events: RabbitEvents;
}

interface Waiter {
  resolve(connection: Connection): void;
  reject(error: unknown): void;
}

export const CLOSED = 'CLOSED';

export function closedError(): AmqpError {
  return new AmqpError(CLOSED, 'The connection to the broker has been closed by the application.');
}

/** Keeps one connection to the broker: it connects on first use, and again whenever the connection is lost. */
export class Link {
  /** The broker's reason, while it blocks this connection. */
  blocked: string | undefined;
  private connection: Connection | undefined;
  private prepared = false;
  private maintaining: Promise<void> | undefined;
  private everConnected = false;
  private lastFailure: Error | undefined;
  private nextAddress = 0;
  private readonly waiters = new Set<Waiter>();
  private readonly blockedWork: (() => void)[] = [];
  private readonly closing = new AbortController();

  constructor(
    private readonly role: ConnectionRole,
    private readonly context: LinkContext,
    /** Runs on each new connection before anything else may use it. */
    private readonly prepare: (connection: Connection, signal: AbortSignal) => Promise<unknown>,
  ) {}

  get current(): Connection | undefined {
    return this.prepared && this.connection?.open ? this.connection : undefined;
  }

  get status(): ConnectionStatus {
    const { role, current, blocked } = this;
    if (this.closing.signal.aborted) return { role, state: 'closed' };
    if (!current) return { role, state: this.maintaining ? 'connecting' : 'idle', reason: this.lastFailure?.message };
    return {
      role,
      state: blocked === undefined ? 'connected' : 'blocked',
      address: current.address.label,
      reason: blocked,
    };
  }

  /** Waits for a connection. Once there has been one, only `signal` or `close` end the wait. */
  async ready(signal?: AbortSignal): Promise<Connection> {
    if (this.closing.signal.aborted) throw closedError();
    signal?.throwIfAborted();
    if (this.current) return this.current;
    this.maintaining ??= this.maintain();
    let waiter!: Waiter;
    const detach = onAbort(signal, () => waiter.reject(signal?.reason));
    try {
      return await new Promise((resolve, reject) => {
        waiter = { resolve, reject };
        this.waiters.add(waiter);
      });
    } finally {
      this.waiters.delete(waiter);
      detach();
    }
  }

  /** Runs an operation that is safe to repeat, again on the next connection if one comes within `sendTimeout`. */
  async run<T>(operation: (connection: Connection) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const deadline = performance.now() + this.context.settings.sendTimeout;
    for (;;) {
      const connection = this.current ?? (await this.readyBy(deadline, signal));
      try {
        return await operation(connection);
      } catch (error) {
        if (connection.open || !hasCode(error, CONNECTION_LOST)) throw error;
      }
    }
  }

  /** Calls `resume` once, when the broker unblocks the present connection. */
  whenUnblocked(resume: () => void): void {
    if (!this.blockedWork.includes(resume)) this.blockedWork.push(resume);
  }

  async close(deadline: number): Promise<void> {
    this.closing.abort(closedError());
    this.rejectWaiters(closedError());
    await this.connection?.close(deadline);
    await this.maintaining;
  }

  private async readyBy(deadline: number, signal: AbortSignal | undefined): Promise<Connection> {
    const wait = new AbortController();
    const timeUp = (): void => {
      const message = `No connection to the broker within ${this.context.settings.sendTimeout} ms: ${this.lastFailure?.message}`;
      wait.abort(new AmqpError(UNREACHABLE, message, { cause: this.lastFailure }));
    };
    const timer = setTimeout(timeUp, Math.max(0, deadline - performance.now()));
    return this.ready(signal ? AbortSignal.any([signal, wait.signal]) : wait.signal).finally(() => clearTimeout(timer));
  }

  private async maintain(): Promise<void> {
    const { settings, addresses, logger } = this.context;
    const { signal } = this.closing;
    const startupDeadline = performance.now() + settings.startupTimeout;
    let failedRounds = 0;
    while (!signal.aborted) {
      const failures: unknown[] = [];
      while (failures.length < addresses.length && !signal.aborted) {
        try {
          await this.serve(addresses[this.nextAddress++ % addresses.length] as Address);
          failedRounds = 0;
          failures.length = 0;
          break;
        } catch (error) {
          this.lastFailure = error as Error;
          failures.push(error);
        }
      }
      const refusal = failures.find((error) => !hasCode(error, UNREACHABLE) && !hasCode(error, CONNECTION_LOST));
      const timeLeft = this.everConnected ? Number.POSITIVE_INFINITY : startupDeadline - performance.now();
      if (!this.everConnected && (refusal || timeLeft <= 0)) {
        this.rejectWaiters(refusal ?? unreachable(failures, settings.startupTimeout));
        break;
      }
      if (refusal && !signal.aborted) logger.warn({ err: refusal }, `Could not reconnect: ${messageOf(refusal)}`);
      await pause(Math.min(jitteredInterval(settings.reconnect, ++failedRounds), timeLeft), signal);
    }
    this.maintaining = undefined;
  }

  /** Throws if no usable connection came about. Otherwise returns when that connection has ended. */
  private async serve(address: Address): Promise<void> {
    const { settings, logger, events } = this.context;
    const { role } = this;
    const { signal } = this.closing;
    const connection = await Connection.open(address, `${settings.connectionName}.${role}`, settings, signal);
    const event = { role, address: address.label };
    this.connection = connection;
    this.prepared = false;
    connection.watchForSilence();
    connection.onBlocked((reason) => {
      this.blocked = reason;
      if (reason === undefined) {
        logger.info(event, 'The broker takes messages again');
        events.announce('unblocked', event);
        for (const resume of this.blockedWork.splice(0)) resume();
      } else {
        logger.warn({ ...event, reason }, `The broker blocks publishers: ${reason}`);
        events.announce('blocked', { ...event, reason });
      }
    });
    try {
      signal.throwIfAborted();
      await this.prepare(connection, signal);
    } catch (error) {
      await connection.close();
      throw error;
    }
    if (!connection.open)
      throw new AmqpError(CONNECTION_LOST, `${address.label}: ${(await connection.closed).message}`);

    logger[this.everConnected ? 'info' : 'debug'](event, `The ${role} connection to ${address.label} is up`);
    this.prepared = this.everConnected = true;
    for (const waiter of this.waiters) waiter.resolve(connection);
    events.announce('connected', event);

    const error = await connection.closed;
    this.blocked = undefined;
    this.blockedWork.length = 0;
    this.lastFailure = error;
    if (signal.aborted) return;
    const why = `${error.message}${blameEventLoop(connection.fatalBlock)}`;
    logger.warn({ ...event, err: error }, `Lost the ${role} connection to ${address.label}: ${why}`);
    events.announce('lost', { ...event, error });
  }

  private rejectWaiters(error: unknown): void {
    for (const waiter of this.waiters) waiter.reject(error);
  }
}

function blameEventLoop(blocked: number | undefined): string {
  if (blocked === undefined) return '';
  return (
    `. The event loop was blocked for ${Math.round(blocked)} ms, so the broker got no heartbeats. ` +
    'Move long synchronous work to a worker thread, or raise the heartbeat here and on the broker.'
  );
}

function unreachable(failures: readonly unknown[], waited: number): AmqpError {
  return new AmqpError(
    UNREACHABLE,
    `No broker answered within ${waited} ms (${failures.map(messageOf).join('; ')}). Start RabbitMQ or check the address. ` +
      'For the bundled broker, run "npx springhare broker", or set rabbitmq: { embedded: true } and no address.',
    { cause: failures[0] },
  );
}
