import type { RabbitConnection } from '#boot';
import type { ConnectionFactory, RunningListener, WorkKind } from '#client';

/** The work that ends without the test's help, in words. A listener's own is told by its name. */
const WORK: Partial<Record<WorkKind, string>> = {
  admitting: 'listeners that are taking messages in',
  preparing: 'sends with a post-processor or an interceptor',
  sending: 'unfinished sends',
  receiving: 'unfinished receives',
  transacting: 'unfinished transactions',
};

/** While publishers are blocked, these wait for the test. */
const NEEDS_PUBLISHER: readonly WorkKind[] = ['sending', 'transacting'];

/** One of the application's connections, and what it is busy with. */
export class WatchedConnection {
  readonly parts: ConnectionFactory['parts'];

  constructor(readonly connection: RabbitConnection) {
    this.parts = connection.connectionFactory.parts;
  }

  /** Those that are not stopped, including any that the application has made by hand. */
  get listeners(): RunningListener[] {
    return [...this.parts.listeners];
  }

  get isBlocked(): boolean {
    return this.parts.publisherLink.blocked !== undefined;
  }

  get inHand(): number {
    return this.parts.work.count('handling', 'settling');
  }

  get hasActiveListeners(): boolean {
    return this.inHand > 0;
  }

  /** Calls of handlers that have a timeout, and are still waiting. */
  get timedCalls(): number {
    return this.parts.work.count('timed');
  }

  /** What the client is doing that will end without the test's help, or should. With `areHung`, handlers are not that. */
  busy(areHung: boolean): string[] {
    const { name, connectionFactory } = this.connection;
    const connecting = connectionFactory.status
      .filter(({ state }) => state === 'connecting')
      .map(({ role, reason }) => `the ${role} of connection ${name} is reconnecting (${reason})`);
    const onlyWaitsToSend = this.isBlocked && this.parts.work.count('handling') === 0;
    const listening = this.listeners.flatMap(({ status: { id, state, reason, active } }) => {
      if (active > 0 && !onlyWaitsToSend && !areHung) return `listener ${id} has ${active} in hand`;
      if (state === 'recovering') return `listener ${id} cannot consume (${reason})`;
      // One that is listed and stopped is about to start.
      return ['stopped', 'starting', 'stopping'].includes(state) ? `listener ${id} is starting or stopping` : [];
    });
    const working = (Object.keys(WORK) as WorkKind[]).flatMap((kind) => {
      const isExcused = NEEDS_PUBLISHER.includes(kind) && (this.isBlocked || areHung);
      const count = isExcused ? 0 : this.parts.work.count(kind);
      return count > 0 ? `connection ${name} has ${WORK[kind]}: ${count}` : [];
    });
    return [...connecting, ...listening, ...working];
  }

  /** Sends what the batching templates hold back. */
  flushBatches(): void {
    for (const buffer of this.parts.buffers) void buffer.flush();
  }
}
