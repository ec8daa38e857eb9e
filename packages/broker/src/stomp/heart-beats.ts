import type { Socket } from 'node:net';
import { type HeartbeatEvents, watchHeartbeat } from '../heartbeat.js';
import { FatalStompError } from './stomp-error.js';

const LONGEST_INTERVAL = 2_000_000_000;

/** Milliseconds between the broker's beats and between the client's. 0 is none. */
export interface Intervals {
  readonly send: number;
  readonly receive: number;
}

/** Grants what the client's `heart-beat` header asks for, in whole seconds, as RabbitMQ does. */
export function negotiateIntervals(header = '0,0'): Intervals {
  const [, clientSends, clientWants] = /^ *(-?\d+) *, *(-?\d+) *$/.exec(header) ?? [];
  if (!clientSends) throw new FatalStompError('Bad CONNECT', "'heart-beat' must be two numbers, such as 10000,10000");
  return { send: wholeSeconds(Number(clientWants)), receive: wholeSeconds(Number(clientSends)) };
}

function wholeSeconds(interval: number): number {
  return interval > 0 ? Math.max(1, Math.floor(Math.min(interval, LONGEST_INTERVAL) / 1000)) * 1000 : 0;
}

/** Each direction has an interval of its own. Returns a function that stops both. */
export function watchIntervals(socket: Socket, { send, receive }: Intervals, events: HeartbeatEvents): () => void {
  const stopSending = send > 0 ? watchHeartbeat(socket, send / 1000, { ...events, dead(): void {} }) : undefined;
  const stopWatching = receive > 0 ? watchHeartbeat(socket, receive / 1000, { ...events, idle(): void {} }) : undefined;
  return () => {
    stopSending?.();
    stopWatching?.();
  };
}
