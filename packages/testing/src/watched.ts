import type { RabbitConnection } from '#boot';
import { type ConnectionFactory, ListenerContainer, type SendContext } from '#client';

export const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to';

/** One of the application's connections, and what it is busy with. */
export class Watched {
  readonly core: ConnectionFactory['core'];
  /** How much of the client's count of pending work stands for sends that have left the application's hands. */
  #handedOver = 0;

  /** Make this once the application has all its interceptors, so that none comes after the one that is added here. */
  constructor(readonly connection: RabbitConnection) {
    this.core = connection.connectionFactory.core;
    connection.connectionFactory.addInterceptor({ aroundSend: (context, next) => this.#count(context, next) });
  }

  get listeners(): ListenerContainer[] {
    return listenersOf(this.connection);
  }

  get hasActiveListeners(): boolean {
    return this.listeners.some((listener) => listener.status.active > 0);
  }

  /** What the client is doing that will end without the test's help, or should. */
  get busy(): string[] {
    const { sender, publisherLink } = this.core;
    const { name, connectionFactory } = this.connection;
    const connecting = connectionFactory.status
      .filter(({ state }) => state === 'connecting')
      .map(({ role, reason }) => `the ${role} of connection ${name} is reconnecting (${reason})`);
    const working = this.listeners.flatMap(({ status: { id, state, reason, active } }) => {
      if (active > 0) return `listener ${id} has ${active} in hand`;
      if (state === 'recovering') return `listener ${id} cannot consume (${reason})`;
      // One that is listed and stopped is about to start.
      return state === 'running' || state === 'parking-failed' ? [] : `listener ${id} is starting or stopping`;
    });
    // A send that is handed over is counted once more until its confirm. What is left waits for a batch or a reply.
    const pending = publisherLink.blocked === undefined ? sender.pending.activity.count - this.#handedOver : 0;
    const sending =
      pending > 0 ? [`connection ${name} has unfinished sends, receives or transactions: ${pending}`] : [];
    return [...connecting, ...working, ...sending];
  }

  /** Sends what the batching templates hold back. */
  flushBatches(): void {
    for (const buffer of this.core.buffers) void buffer.flush();
  }

  async #count({ message, inReplyTo }: SendContext, next: () => Promise<void>): Promise<void> {
    // A reply is part of its listener's work.
    if (inReplyTo) return next();
    const sent = next();
    // The client counts a request for its passage through the interceptors, and again for its wait.
    const share = message.properties.replyTo === DIRECT_REPLY_TO ? 2 : 1;
    this.#handedOver += share;
    try {
      await sent;
    } finally {
      this.#handedOver -= share;
    }
  }
}

/** Those that are not stopped, including any that the application has made by hand. */
export function listenersOf(connection: RabbitConnection | undefined): ListenerContainer[] {
  const listeners = connection?.connectionFactory.core.listeners ?? [];
  return [...listeners].filter((listener) => listener instanceof ListenerContainer);
}
