import { invalidOption, type Message } from '#client';
import type { Queryable } from '../drivers/driver.js';
import { type ListOptions, limitOf } from '../listing.js';
import { fromRow, MESSAGE_COLUMNS, type MessageRow } from '../stored-message.js';
import { milliseconds, PARKED, READY } from '../tables.js';

/** A message that was committed, and that the broker could not route or would never take. */
export interface ParkedSend {
  /** Its row's. */
  readonly id: string;
  readonly connection: string;
  readonly exchange: string;
  readonly routingKey: string;
  readonly message: Message;
  readonly sentAt: Date;
  readonly error: string;
}

export interface OutboxParts {
  readonly database: Queryable;
  readonly schema: string;
  onReplay(): void;
}

/** The committed messages that could not be delivered. Inject it. */
export class Outbox {
  constructor(private readonly parts: () => OutboxParts) {}

  /** Oldest first, for each connection. */
  async listParked(options?: ListOptions): Promise<ParkedSend[]> {
    const { database, schema } = this.parts();
    const { rows } = await database.query<MessageRow & { id: string; created: string; error: string }>(
      `select id::text, ${MESSAGE_COLUMNS}, error, ${milliseconds('created_at')} as created
       from ${schema}.outbox where waits_until = ${PARKED} order by connection, outbox.id limit $1`,
      [limitOf(options)],
    );
    return rows.map((row) => {
      const { exchange, routingKey, message } = fromRow(row);
      const { id, connection, error } = row;
      return { id, connection, exchange, routingKey, message, sentAt: new Date(Number(row.created)), error };
    });
  }

  /** Sends the parked messages with these ids again, or all. Resolves to their number. One that fails is parked anew. */
  async replayParked(ids?: readonly string[]): Promise<number> {
    const { schema, onReplay } = this.parts();
    const count = await this.change(
      `update ${schema}.outbox set waits_until = ${READY}, refusals = 0, error = null`,
      ids,
    );
    onReplay();
    return count;
  }

  /** Deletes the parked messages with these ids. Resolves to their number. */
  async discardParked(ids: readonly string[]): Promise<number> {
    return this.change(`delete from ${this.parts().schema}.outbox`, ids ?? []);
  }

  private async change(statement: string, ids: readonly string[] | undefined): Promise<number> {
    if (ids && !(Array.isArray(ids) && ids.every((id) => /^\d{1,18}$/.test(id))))
      throw invalidOption('Give a list of the ids that the listing of parked messages shows, which are numbers.');
    const sql = `${statement} where waits_until = ${PARKED} and ($1::bigint[] is null or id = any($1))`;
    return (await this.parts().database.query(sql, [ids ?? null])).rowCount;
  }
}
