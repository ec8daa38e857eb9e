import type { ConnectionStatus, ListenerContainer, ListenerStatus } from '#client';
import type { DatabaseHealth } from '#database';
import type { RabbitConnection } from '../rabbit-connection.js';

export type ApplicationState = 'starting' | 'running' | 'stopping' | 'stopped';

/** A snapshot that is safe to serve as JSON. Taking it does no I/O. */
export interface Health {
  /** `UP` when `ready`. */
  status: 'UP' | 'DOWN';
  /** For a readiness probe: every connection is open and unblocked, every listener that should consume does, and a database answers. */
  ready: boolean;
  /** For a liveness probe: false only once closed. A restart does not mend an absent broker, so that does not count. */
  live: boolean;
  state: ApplicationState;
  /** Two for each named connection: one consumes and one publishes. */
  connections: (ConnectionStatus & { name: string })[];
  listeners: ListenerStatus[];
  /** For an application that has one. */
  database?: DatabaseHealth;
}

const TROUBLED: readonly ListenerStatus['state'][] = ['starting', 'recovering', 'parking-failed', 'stalled'];

export function healthOf(
  state: ApplicationState,
  opened: Iterable<RabbitConnection>,
  containers: Iterable<ListenerContainer>,
  more: Pick<Health, 'database'>,
): Health {
  const connections = [...opened].flatMap(({ name, connectionFactory }) =>
    connectionFactory.status.map((status) => ({ name, ...status })),
  );
  const listeners = [...containers].map((container) => container.status);
  const ready =
    state === 'running' &&
    more.database?.state !== 'down' &&
    connections.every((connection) => connection.state === 'connected') &&
    !listeners.some((listener) => TROUBLED.includes(listener.state));
  return { status: ready ? 'UP' : 'DOWN', ready, live: state !== 'stopped', state, connections, listeners, ...more };
}
