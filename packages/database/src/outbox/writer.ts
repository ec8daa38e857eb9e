import type { Clock, Eventually, HeldSend, Message, Sender } from '#client';
import type { QueryResult } from '../drivers/driver.js';
import { isStillIn } from '../drivers/foreign.js';
import { bytesLiteral, textLiteral } from '../drivers/literal.js';
import { endedError } from '../span.js';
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

/** Characters. The server reads a larger row faster from parameters than from literals. */
const LARGEST_HELD = 2 ** 14;

type TimedRow = MessageRow<string> & { readonly at: string };

const valuesOf = (row: TimedRow): string[] => [
  row.connection,
  row.exchange,
  row.routing_key,
  row.envelope,
  row.body,
  row.at,
];

const literalsOf = ({ connection, exchange, routing_key, envelope, body, at }: TimedRow): string =>
  `(${[connection, exchange, routing_key, envelope].map(textLiteral).join(', ')}, ${bytesLiteral(body)}, ${textLiteral(at)})`;

/** Nothing is written if the owner of a joined transaction has ended it. */
function expectRows({ rowCount }: QueryResult): void {
  if (rowCount === 0) throw endedError();
}

/** Turns a transaction's sends into rows of the outbox, or of the schedules. */
export class Writer {
  /** By the options of a send. So a scheduled message takes the template's whole way, interceptors and all. */
  readonly appointments = new WeakMap<object, Appointment>();
  /** Each transaction's last write to the outbox, until that has ended. */
  private readonly writing = new WeakMap<DatabaseTransaction, Promise<unknown>>();
  private readonly laterToOutbox: string;
  private readonly oneToOutbox: string;
  private readonly manyToOutbox: string;
  private readonly toSchedules: string;

  constructor(private readonly parts: WriterParts) {
    const { schema } = parts;
    const toOutbox = `insert into ${schema}.outbox (${MESSAGE_COLUMNS}, created_at)`;
    this.laterToOutbox = `${toOutbox} values`;
    this.oneToOutbox = `${toOutbox} select ${VALUES} where ${isStillIn('$7')}`;
    this.manyToOutbox = `${toOutbox} select connection, exchange, routing_key, envelope, decode(body, 'base64'), at
      from json_to_recordset($1::text::json)
      as sent (connection text, exchange text, routing_key text, envelope text, body text, at timestamptz)
      where ${isStillIn('$2')}`;
    this.toSchedules = `insert into ${schema}.schedules (${MESSAGE_COLUMNS}, due_at, id) select ${VALUES}, $7 where ${isStillIn('$8')}
      on conflict (id) do update set place = default, (${MESSAGE_COLUMNS}, due_at) =
        (${`${MESSAGE_COLUMNS}, due_at`.replace(/\w+/g, 'excluded.$&')})`;
  }

  readonly write = (transaction: DatabaseTransaction, send: HeldSend): Eventually<void> => {
    const { clock, connections, onWritten, onScheduled } = this.parts;
    const connection = connections.get(send.sender) as string;
    const appointment = send.options && this.appointments.get(send.options);
    const row = { ...toRow(send, connection), at: timestamp(appointment?.time ?? clock.now()) };
    if (transaction.isJoined) this.parts.onJoined();
    if (!appointment) {
      transaction.afterCommit(() => onWritten(connection, !transaction.isJoined));
      const isSmall = row.body.length + row.envelope.length <= LARGEST_HELD;
      return isSmall && transaction.mayInsertLater
        ? transaction.insertLater(this.laterToOutbox, literalsOf(row))
        : this.toOutbox(transaction, row);
    }
    transaction.afterCommit(() => onScheduled(appointment.time, send.publication.message));
    return transaction
      .query(this.toSchedules, [...valuesOf(row), appointment.id, transaction.joinedId ?? null])
      .then(expectRows);
  };

  /** A plain insert costs the database far less than one from JSON, which is for sends that pile up behind it. */
  private async toOutbox(transaction: DatabaseTransaction, row: TimedRow): Promise<void> {
    const { writing } = this;
    const written = writing.has(transaction)
      ? transaction.insert(this.manyToOutbox, row)
      : transaction.query(this.oneToOutbox, [...valuesOf(row), transaction.joinedId ?? null]);
    writing.set(transaction, written);
    try {
      expectRows(await written);
    } finally {
      if (writing.get(transaction) === written) writing.delete(transaction);
    }
  }
}
