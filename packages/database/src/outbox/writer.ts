import type { Clock, HeldSend, Message, Sender } from '#client';
import { MESSAGE_COLUMNS, type MessageRow, toRow } from '../stored-message.js';
import { timestamp } from '../tables.js';
import type { DatabaseTransaction } from '../transaction.js';

export interface Appointment {
  readonly id: string;
  readonly time: number;
}

export interface WriterParts {
  readonly schema: string;
  readonly clock: Clock;
  readonly connections: ReadonlyMap<Sender, string>;
  onWritten(connection: string, isCommitted: boolean): void;
  onJoined(): void;
  onScheduled(time: number, message: Message): void;
}

/** All parameters are text, which every library passes on unchanged. */
const VALUES = "$1, $2, $3, $4, decode($5, 'base64'), $6::text::timestamptz";

type TimedRow = MessageRow<string> & { readonly at: string };

const valuesOf = (row: TimedRow): string[] => [
  row.connection,
  row.exchange,
  row.routing_key,
  row.envelope,
  row.body,
  row.at,
];

/** Turns a transaction's sends into rows of the outbox, or of the schedules. */
export class Writer {
  /** By the options of a send. So a scheduled message takes the template's whole way, interceptors and all. */
  readonly appointments = new WeakMap<object, Appointment>();
  /** Each transaction's last write to the outbox, until that has ended. */
  private readonly writing = new WeakMap<DatabaseTransaction, Promise<unknown>>();
  private readonly oneToOutbox: string;
  private readonly manyToOutbox: string;
  private readonly toSchedules: string;

  constructor(private readonly parts: WriterParts) {
    const { schema } = parts;
    const toOutbox = `insert into ${schema}.outbox (${MESSAGE_COLUMNS}, created_at)`;
    this.oneToOutbox = `${toOutbox} values (${VALUES})`;
    this.manyToOutbox = `${toOutbox} select connection, exchange, routing_key, envelope, decode(body, 'base64'), at
      from json_to_recordset($1::text::json)
      as sent (connection text, exchange text, routing_key text, envelope text, body text, at timestamptz)`;
    this.toSchedules = `insert into ${schema}.schedules (${MESSAGE_COLUMNS}, due_at, id) values (${VALUES}, $7)
      on conflict (id) do update set place = default, (${MESSAGE_COLUMNS}, due_at) =
        (${`${MESSAGE_COLUMNS}, due_at`.replace(/\w+/g, 'excluded.$&')})`;
  }

  readonly write = (transaction: DatabaseTransaction, send: HeldSend): Promise<unknown> => {
    const { clock, connections, onWritten, onScheduled } = this.parts;
    const connection = connections.get(send.sender) as string;
    const appointment = send.options && this.appointments.get(send.options);
    const row = { ...toRow(send, connection), at: timestamp(appointment?.time ?? clock.now()) };
    if (transaction.isJoined) this.parts.onJoined();
    if (!appointment) {
      transaction.afterCommit(() => onWritten(connection, !transaction.isJoined));
      return this.toOutbox(transaction, row);
    }
    transaction.afterCommit(() => onScheduled(appointment.time, send.publication.message));
    return transaction.query(this.toSchedules, [...valuesOf(row), appointment.id]);
  };

  /** A plain insert costs the database far less than one from JSON, which is for sends that pile up behind it. */
  private async toOutbox(transaction: DatabaseTransaction, row: TimedRow): Promise<void> {
    const { writing } = this;
    const written = writing.has(transaction)
      ? transaction.insert(this.manyToOutbox, row)
      : transaction.query(this.oneToOutbox, valuesOf(row));
    writing.set(transaction, written);
    try {
      await written;
    } finally {
      if (writing.get(transaction) === written) writing.delete(transaction);
    }
  }
}
