import type { Socket } from 'node:net';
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

/** Calls `beat` whenever the socket has written nothing for half an interval. */
export function sendBeats(socket: Socket, interval: number, beat: () => void): NodeJS.Timeout {
  return whenStill(() => socket.bytesWritten, interval / 2, 1, beat);
}

/** Calls `silent` whenever the socket has read nothing for two whole intervals. */
export function watchBeats(socket: Socket, interval: number, silent: () => void): NodeJS.Timeout {
  return whenStill(() => socket.bytesRead, interval, 2, silent);
}

/** Counts ticks and not time, so that a stall of the broker's own is not held against the client. */
function whenStill(counter: () => number, tick: number, ticks: number, action: () => void): NodeJS.Timeout {
  let last = counter();
  let stillFor = 0;
  return setInterval(() => {
    const now = counter();
    stillFor = now === last ? stillFor + 1 : 0;
    last = now;
    if (stillFor >= ticks) action();
  }, tick);
}
