import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import {
  type Clock,
  Contract,
  invalidOption,
  keyText,
  type Message,
  type PayloadInputOf,
  type RabbitTemplate,
  refuseUnknownKeys,
  type SendOptions,
  type Settled,
} from '#client';
import { isDate } from '#conventions';
import type { Database } from '../database.js';
import { isStillIn } from '../drivers/foreign.js';
import { type ListOptions, limitOf } from '../listing.js';
import type { Appointment } from '../outbox/writer.js';
import { endedError } from '../span.js';
import { fromRow, MESSAGE_COLUMNS, type MessageRow } from '../stored-message.js';
import { milliseconds } from '../tables.js';

export interface ScheduleOptions extends Omit<SendOptions, 'delay' | 'signal'> {
  /** What `cancel` takes. A schedule that waits under the same id is replaced. Default: a random UUID. */
  id?: string | number;
  /** Milliseconds from now. Give this or `at`. */
  delay?: number;
  /** A `Date`, or milliseconds since 1970. A time that has passed means now. Give this or `delay`. */
  at?: Date | number;
  /** The name of one of the application's `connections`. Default: the default connection. */
  connection?: string;
}

export interface ScheduleListOptions extends ListOptions {
  /** Only those whose id starts with this. Default: all. */
  prefix?: string;
}

/** A message that waits for its time. */
export interface Schedule {
  readonly id: string;
  readonly at: Date;
  readonly connection: string;
  readonly exchange: string;
  readonly routingKey: string;
  readonly message: Message;
}

export interface SchedulerParts {
  readonly database: Database;
  readonly schema: string;
  readonly clock: Clock;
  readonly appointments: WeakMap<object, Appointment>;
  templateOf(connection: string | undefined): RabbitTemplate;
  /** The id of the other library's transaction that the calling code runs in, if any. */
  joinedId(): string | undefined;
}

/** The end of the year 9999. */
const LATEST = 253_402_300_799_999;

const idOf = (id: unknown): string => keyText(id, (expected) => invalidOption(`A schedule's id must be ${expected}.`));

function timeOf({ delay, at }: ScheduleOptions, now: number): number {
  if ((delay === undefined) === (at === undefined))
    throw invalidOption('A schedule needs either delay or at, as in { delay: 60_000 }.');
  const given = isDate(at) ? at.getTime() : (at ?? delay);
  const time = typeof given === 'number' ? given + (at === undefined ? now : 0) : Number.NaN;
  if (time <= LATEST) return Math.max(time, 0);
  const expected =
    at === undefined
      ? 'delay must be milliseconds that end before the year 10000'
      : 'at must be a Date before the year 10000';
  throw invalidOption(`A schedule's ${expected}, not ${inspect(at ?? delay)}.`);
}

/** Sends messages at a later time, and can call them off until then. Within a transaction, it takes part in that. */
export class Scheduler {
  constructor(private readonly parts: () => SchedulerParts) {}

  /**
   * Resolves to the schedule's id, once the database has it.
   * @example await scheduler.schedule('orders', 'unpaid', order, { id: `unpaid-${order.id}`, delay: 1_800_000 });
   */
  schedule<Then = unknown>(
    exchange: string,
    routingKey: string,
    payload: Settled<Then>,
    options: ScheduleOptions,
  ): Promise<string>;
  /** The same, to where a contract says. The payload is validated now. */
  schedule<C extends Contract, Then = unknown>(
    contract: C,
    payload: Settled<Then> & PayloadInputOf<C>,
    options: ScheduleOptions,
  ): Promise<string>;
  async schedule(target: string | Contract, ...rest: unknown[]): Promise<string> {
    const { database, clock, appointments, templateOf } = this.parts();
    const given = (rest[target instanceof Contract ? 1 : 2] ?? {}) as ScheduleOptions;
    const { id: givenId = randomUUID(), delay: _delay, at: _at, connection, ...options } = given;
    const id = idOf(givenId);
    const template = templateOf(connection);
    appointments.set(options, { id, time: timeOf(given, clock.now()) });
    const send = (): Promise<void> =>
      target instanceof Contract
        ? template.publish(target, rest[0], options)
        : template.convertAndSend(target, rest[0] as string, rest[1], options);
    await (database.isInTransaction ? send() : database.transaction(send));
    return id;
  }

  /** Resolves to true if the message was still waiting. It then never arrives, unless the calling transaction rolls back. */
  async cancel(id: string | number): Promise<boolean> {
    const { database, schema, joinedId } = this.parts();
    const { rows } = await database.query(
      `with gone as (delete from ${schema}.schedules where id = $1 and ${isStillIn('$2')} returning 1)
       select exists (select from gone) as found where ${isStillIn('$2')}`,
      [idOf(id), joinedId() ?? null],
    );
    if (!rows[0]) throw endedError();
    return rows[0].found;
  }

  /** The messages that wait, soonest first. */
  async list(options: ScheduleListOptions = {}): Promise<Schedule[]> {
    const { database, schema } = this.parts();
    refuseUnknownKeys(options, ['limit', 'prefix'], 'The list option ');
    const range = options.prefix ? [idOf(options.prefix)] : [];
    const { rows } = await database.query<MessageRow<Uint8Array> & { id: string; due: string }>(
      `select id, ${MESSAGE_COLUMNS}, ${milliseconds('due_at')} as due from ${schema}.schedules
       ${range.length > 0 ? "where id >= $1 and id < $1 || U&'\\+10FFFF'" : ''}
       order by due_at, place limit ${limitOf(options)}`,
      range,
    );
    return rows.map((row) => {
      const { exchange, routingKey, message } = fromRow({ ...row, body: Buffer.from(row.body) });
      return { id: row.id, at: new Date(Number(row.due)), connection: row.connection, exchange, routingKey, message };
    });
  }
}
