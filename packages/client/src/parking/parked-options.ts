import type { ParkedFailure } from '#conventions';
import type { Message } from '../message.js';

export interface ParkedMessage extends ParkedFailure {
  message: Message;
}

export interface ParkedOptions {
  /** The queue that holds the messages, such as a dead-letter queue. Default: the parking queue. */
  from?: string;
  /** The most messages. Default: 100 for a list, and otherwise all. */
  limit?: number;
  /** Only the messages of this group: an `id` from `groupParked`. Default: every group. */
  group?: string;
  /** Only the messages for which this returns true. Default: all. */
  filter?: (parked: ParkedMessage) => boolean;
  /** Stops early. The rest stay parked, and the call resolves with what it has done. Default: none. */
  signal?: AbortSignal;
}

/** For a replay or a discard. */
export interface ReplayOptions extends ParkedOptions {
  /** The most messages a second. Default: as many as the broker takes. */
  rate?: number;
  /**
   * Called after each message, with the count so far and the count in the parking queue at the start. Default: none.
   */
  onProgress?: (done: number, total: number) => void;
  /**
   * Called for each message that stays parked. Default: none, and the call then rejects in the end with the first such
   * error.
   */
  onFailure?: (error: unknown, parked: ParkedMessage) => void;
}
