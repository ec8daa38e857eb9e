import type { ConnectionStatus } from './connection/link.js';
import type { RabbitEvents } from './events.js';
import type { RabbitInterceptor } from './interceptor.js';
import type { ClientOptions } from './options/types.js';
import { within } from './support/time.js';
import { type Parts, wire } from './wiring.js';

/**
 * The connections to one broker or cluster, one for publishing and one for consuming. They open on first use, and
 * again after a loss.
 * @example
 * const connections = new ConnectionFactory({ url: 'amqp://localhost' });
 * await new RabbitTemplate(connections).convertAndSend('orders', order);
 * await connections.close();
 */
export class ConnectionFactory {
  /** For Springhare's own classes. Not part of the public API. */
  readonly parts: Parts;
  private closing: Promise<void> | undefined;

  constructor(options: ClientOptions = {}) {
    this.parts = wire(options);
  }

  get events(): RabbitEvents {
    return this.parts.events;
  }

  get status(): ConnectionStatus[] {
    return [this.parts.consumerLink.status, this.parts.publisherLink.status];
  }

  addInterceptor(interceptor: RabbitInterceptor): void {
    this.parts.interceptors.push(interceptor);
  }

  /** Connects now. Rejects at once if the broker refuses, and after `startupTimeout` if none answers. */
  async start(): Promise<void> {
    await Promise.all([this.parts.consumerLink.ready(), this.parts.publisherLink.ready()]);
  }

  /** Stops the listeners, lets running handlers, sends and requests finish within `timeout`, and disconnects. */
  close(timeout: number = this.parts.settings.shutdownTimeout): Promise<void> {
    this.closing ??= this.shutDown(performance.now() + timeout);
    return this.closing;
  }

  private async shutDown(deadline: number): Promise<void> {
    const { listeners, line, buffers, work, delays, sender, requester, publisherLink, consumerLink } = this.parts;
    listeners.refuseNew();
    const timeLeft = (): number => deadline - performance.now();
    await Promise.all([...listeners].map((listener) => listener.stop(timeLeft())));
    if (line.isBusy) await within(timeLeft(), line.passed());
    for (const buffer of buffers) void buffer.flush();
    // First, since other processes' delays could keep it at work for ever.
    await delays.stop(deadline);
    await within(timeLeft(), work.idle());
    requester.close();
    sender.close();
    await Promise.all([publisherLink.close(deadline), consumerLink.close(deadline)]);
  }
}
