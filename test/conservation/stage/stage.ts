import type { Clock } from 'springhare';

/** A broker with a vhost for one situation, and the time that passes there. */
export interface Stage {
  readonly url: string;
  readonly clock: Clock;
  readonly clientOptions: object;
  /** Absent where an alarm would block other situations too. The proxies then act it out. */
  setAlarm?(raised: boolean): void;
  /** Lets time pass until the condition holds, for `limit` at most. Resolves to whether it holds. */
  until(condition: () => boolean, limit: number): Promise<boolean>;
  /** Resolves at a moment when nothing is on its way between the application and the broker. */
  lull(): Promise<unknown>;
  close(): Promise<void>;
}
