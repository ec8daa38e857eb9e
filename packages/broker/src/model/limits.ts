import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';

export interface Limits {
  /** The largest message body, in bytes. Default: 16 MiB. */
  maxMessageSize: number;
  /** The largest AMQP frame that a client may negotiate, in bytes. Default: 131,072. */
  frameMax: number;
  /** The most channels that a client may negotiate. Default: 2,047. */
  channelMax: number;
  /** The heartbeat timeout that the broker proposes, in seconds as in AMQP; 0 proposes none. Default: 60. */
  heartbeat: number;
  /** How long a client has from connecting to opening a vhost, in milliseconds. Default: 10,000. */
  handshakeTimeout: number;
  /** How long a delivery may stay unacked before its channel is closed, in milliseconds. Default: 30 minutes. */
  consumerTimeout: number;
  /**
   * Publishers are blocked while messages take more memory than this, in bytes.
   * Default: half of Node's heap limit, or 40% of the machine's or container's memory if that is less.
   */
  memoryLimit: number;
}

export const MIN_FRAME_MAX = 8192;

const RANGES: Record<keyof Limits, readonly [least: number, most: number]> = {
  maxMessageSize: [1, 512 * 2 ** 20],
  frameMax: [MIN_FRAME_MAX, 2 ** 27],
  channelMax: [1, 65_535],
  heartbeat: [0, 65_535],
  handshakeTimeout: [1, 2 ** 31 - 1],
  consumerTimeout: [1, Infinity],
  memoryLimit: [1, Infinity],
};

export function resolveLimits(given: Partial<Limits>): Limits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const limits: Limits = {
    maxMessageSize: 16 * 2 ** 20,
    frameMax: 131_072,
    channelMax: 2047,
    heartbeat: 60,
    handshakeTimeout: 10_000,
    consumerTimeout: 30 * 60_000,
    memoryLimit: Math.floor(Math.min(getHeapStatistics().heap_size_limit / 2, memory * 0.4)),
  };
  for (const name of Object.keys(RANGES) as (keyof Limits)[]) {
    const [least, most] = RANGES[name];
    const value = given[name] ?? limits[name];
    if (Math.floor(value) !== value || value < least || value > most) {
      throw new RangeError(`${name} must be a whole number from ${least} to ${most}, and is ${value}.`);
    }
    limits[name] = value;
  }
  return limits;
}
