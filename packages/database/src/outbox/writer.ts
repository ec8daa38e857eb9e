import type { Clock, HeldSend, Message, Sender } from '#client';
import { MESSAGE_COLUMNS, toRow } from '../stored-message.js';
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

const FIELDS = "connection, exchange, routing_key, envelope, decode(body, 'base64')";
const TYPES = 'connection text, exchange text, routing_key text, envelope text, body text, at timestamptz';

/** Turns a transaction's sends into rows of the outbox, or of the schedules. */
export class Writer {
  /** By the options of a send. So a scheduled message takes the template's whole way, interceptors and all. */
  readonly appointments = new WeakMap<object, Appointment>();
  private readonly toOutbox: string;
  private readonly toSchedules: string;

  constructor(private readonly parts: WriterParts) {
    const { schema } = parts;
    this.toOutbox = `insert into ${schema}.outbox (${MESSAGE_COLUMNS}, created_at)
      select ${FIELDS}, at from json_to_recordset($1::text::json) as sent (${TYPES})`;
    this.toSchedules = `insert into ${schema}.schedules (${MESSAGE_COLUMNS}, due_at, id)
      select ${FIELDS}, at, id from json_to_record($1::text::json) as sent (${TYPES}, id text)
      on conflict (id) do update set place = default, (${MESSAGE_COLUMNS}, due_at) =
        (${`${MESSAGE_COLUMNS}, due_at`.replace(/\w+/g, 'excluded.$&')})`;
  }

  readonly write = (transaction: DatabaseTransaction, send: HeldSend): Promise<unknown> => {
    const { clock, connections, onWritten, onScheduled } = this.parts;
    const connection = connections.get(send.sender) as string;
    const appointment = send.options && this.appointments.get(send.options);
    const row = { ...toRow(send, connection), at: timestamp(appointment?.time ?? clock.now()), id: appointment?.id };
    if (transaction.isJoined) this.parts.onJoined();
    if (!appointment) {
      transaction.afterCommit(() => onWritten(connection, !transaction.isJoined));
      return transaction.insert(this.toOutbox, row);
    }
    transaction.afterCommit(() => onScheduled(appointment.time, send.publication.message));
    return transaction.query(this.toSchedules, [JSON.stringify(row)]);
  };
}
