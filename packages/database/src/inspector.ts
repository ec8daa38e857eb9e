import type { Message } from '#client';
import type { Queryable } from './drivers/driver.js';
import { fromRow, MESSAGE_COLUMNS, type MessageRow } from './stored-message.js';
import { milliseconds, PARKED, READY, SAGA_TIMEOUT_PREFIX } from './tables.js';

/** Rows are counted only this far, since counting millions would load the database. */
const MOST_COUNTED = 10_000;

export interface Range {
  readonly offset: number;
  readonly limit: number;
}

export interface Listing<Item> {
  readonly total: number;
  /** There are more than `total`. */
  readonly capped: boolean;
  readonly items: Item[];
}

export interface StoredRow {
  readonly id: string;
  readonly connection: string;
  readonly exchange: string;
  readonly routingKey: string;
  readonly message: Message;
}

interface Search {
  readonly table: string;
  readonly columns: string;
  /** Uses `$1` and `$2`. */
  readonly where: string;
  readonly values: readonly [string | null, string | null];
  readonly order: string;
}

type Row<More> = MessageRow<Uint8Array> & More & { id: string };

const startsWith = (column: string): string => `($2::text is null or starts_with(${column}, $2))`;

function stored(row: Row<object>): StoredRow {
  const { exchange, routingKey, message } = fromRow({ ...row, body: Buffer.from(row.body) });
  return { id: row.id, connection: row.connection, exchange, routingKey, message };
}

/** Looks into the tables for an operator, from outside any application. */
export class Inspector {
  constructor(
    private readonly database: Queryable,
    private readonly schema: string,
  ) {}

  /** The soonest first. A schedule that is replaced gets another `version`. */
  async schedules(
    range: Range,
    id?: string,
    prefix?: string,
  ): Promise<Listing<StoredRow & { dueAt: number; version: string; ofSaga: boolean }>> {
    const { items, ...counts } = await this.list<Row<{ due: string; version: string }>>(range, {
      table: 'schedules',
      columns: `id, ${MESSAGE_COLUMNS}, ${milliseconds('due_at')} as due, xmin::text as version`,
      where: `($1::text is null or id = $1) and ${startsWith('id')}`,
      values: [id ?? null, prefix ?? null],
      order: 'due_at, place',
    });
    const shown = items.map((row) => ({
      ...stored(row),
      ...{ dueAt: Number(row.due), version: row.version, ofSaga: row.id.startsWith(SAGA_TIMEOUT_PREFIX) },
    }));
    return { ...counts, items: shown };
  }

  /** Resolves to whether that very schedule was still waiting. A saga's timeout is left to its saga, which records it. */
  async cancelSchedule(id: string, version: string): Promise<boolean> {
    const sql = `delete from ${this.schema}.schedules where id = $1 and xmin::text = $2 and not starts_with(id, $3)`;
    return (await this.database.query(sql, [id, version, SAGA_TIMEOUT_PREFIX])).rowCount > 0;
  }

  /** Parked ones first, then those that were refused and wait for another try. */
  async unsent(
    range: Range,
    id?: string,
  ): Promise<Listing<StoredRow & { sentAt: number; state: string; error: string | null }>> {
    const state = `case waits_until when ${PARKED} then 'parked' when ${READY} then 'waiting' else 'refused' end`;
    const { items, ...counts } = await this.list<Row<{ created: string; state: string; error: string | null }>>(range, {
      table: 'outbox',
      columns: `id::text, ${MESSAGE_COLUMNS}, error, ${milliseconds('created_at')} as created, ${state} as state`,
      where: '($1::text is null or outbox.id::text = $1) and $2::text is null',
      values: [id ?? null, null],
      order: 'waits_until desc, connection, outbox.id',
    });
    return {
      ...counts,
      items: items.map((row) => ({ ...stored(row), sentAt: Number(row.created), state: row.state, error: row.error })),
    };
  }

  async sagas(range: Range, prefix?: string): Promise<Listing<object>> {
    const { items, ...counts } = await this.list<{ timeouts: string; completed_at: string | null }>(range, {
      table: 'sagas',
      columns: `name, key, left(state, 10000) as state, timeouts, ${milliseconds('completed_at')} as completed_at`,
      where: `$1::text is null and ${startsWith('key')}`,
      values: [null, prefix ?? null],
      order: 'name, key',
    });
    const shown = items.map(({ timeouts, completed_at: at, ...row }) => ({
      ...row,
      timeouts: Object.keys(JSON.parse(timeouts)),
      completed_at: at === null ? null : Number(at),
    }));
    return { ...counts, items: shown };
  }

  private async list<Item>(
    { offset, limit }: Range,
    { table, columns, where, values, order }: Search,
  ): Promise<Listing<Item>> {
    const from = `from ${this.schema}.${table} where ${where}`;
    const counting = `select count(*)::int as count from (select ${from} limit ${MOST_COUNTED + 1}) as some_rows`;
    const { count = 0 } = (await this.database.query<{ count: number }>(counting, values)).rows[0] ?? {};
    const page = `select ${columns} ${from} order by ${order} offset $3 limit $4`;
    const { rows } = await this.database.query<Item>(page, [...values, offset, limit]);
    return { total: Math.min(count, MOST_COUNTED), capped: count > MOST_COUNTED, items: rows };
  }
}
