import type { Message } from '../../model/message.js';

/** A message that waits for its time, however it waits. */
export interface Pending {
  readonly dueAt: number;
  id(): string;
  /** As it was sent. */
  message(): Message;
  /** The names of the full queues that it waits for. */
  waitingFor(): string[];
  /** Throws if the user may not send to its target. */
  requireWrite(): void;
  deliver(): void;
  cancel(): void;
}

/** The pending messages of one delayed exchange or one waiting queue, as far as the user may see them. */
export interface WaitingRoom {
  /** How many there are, and at least the `count` soonest. With `exchange`, of those that were sent there. */
  soonest(count: number, exchange: string | undefined): { total: number; first: Pending[] };
  find(id: string): Pending | undefined;
}
