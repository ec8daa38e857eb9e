import { createHash } from 'node:crypto';
import { ENVELOPE_HEADER, headerToJson, stringifyExactJson, WAITING_QUEUE } from '#conventions';
import type { Entry } from '../../model/entry.js';
import { type FieldTable, plainTable, shortString } from '../../model/fields.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Session } from '../../model/session/session.js';
import { ApiError } from '../http/errors.js';
import { withoutMarksOfWait } from './parked-message.js';
import type { Pending, WaitingRoom } from './pending.js';
import { readsAll } from './reading.js';
import { Summaries } from './summaries.js';

const ID_PREFIX = 'w-';
const SET_ON_THE_WAY = /^(x-|springhare)/;

/** What the client has written on a message that waits in its queues: see docs/internals/delay.md. */
interface Envelope {
  readonly ladder: string;
  readonly exchange: string;
  readonly routingKey: string;
  /** Format 1 has none. */
  readonly due: number | undefined;
  /** The same in each queue that it passes. */
  readonly id: string;
}

function envelopeTable(message: Message): FieldTable {
  const field = message.header(ENVELOPE_HEADER);
  return field?.type === 'table' ? field.value : new Map();
}

const envelopes = new Summaries((message: Message, queue: Queue): Envelope | undefined => {
  const { ladder, exchange = '', routingKey = message.routingKey, due } = plainTable(envelopeTable(message));
  if (typeof ladder !== 'string' || !queue.name.startsWith(`${ladder}.`)) return undefined;
  const headers = Object.entries(plainTable(message.headers)).filter(([name]) => !SET_ON_THE_WAY.test(name));
  const facts = stringifyExactJson([exchange, routingKey, due, message.properties.messageId, headerToJson(headers)]);
  return {
    ladder,
    exchange: String(exchange),
    routingKey: String(routingKey),
    due: typeof due === 'number' ? due : undefined,
    id: ID_PREFIX + createHash('sha256').update(facts).update(message.body).digest('hex').slice(0, 24),
  };
});

/** The queues in which clients' delays and retries wait. */
export async function waitingQueuesOf(session: Session): Promise<WaitingRoom[]> {
  const { model, user, vhost } = session;
  const queues = [...vhost.queues.values()].filter(
    ({ name, messageCount, settings }) =>
      messageCount > 0 && settings.messageTtl < Infinity && WAITING_QUEUE.test(name),
  );
  for (const queue of queues) await envelopes.prepare(queue);
  const known = { exchange: new Map<string, boolean>(), queue: new Map<string, boolean>() };
  const maySee = ({ exchange, routingKey }: Envelope): boolean => {
    const [answers, name] = exchange ? [known.exchange, exchange] : [known.queue, routingKey];
    if (!answers.has(name))
      answers.set(name, exchange ? readsAll(session, name) : model.access.may(user, vhost.name, 'read', name));
    return answers.get(name) as boolean;
  };
  return queues.map((queue) => roomOf(queue, session, maySee));
}

function roomOf(queue: Queue, session: Session, maySee: (envelope: Envelope) => boolean): WaitingRoom {
  const dueOf = (entry: Entry): number => envelopes.of(queue, entry)?.due ?? entry.deadline;
  const where = (test: (envelope: Envelope) => boolean): Entry[] =>
    [...queue.entries()].filter((entry) => {
      const envelope = envelopes.of(queue, entry);
      return envelope !== undefined && test(envelope) && maySee(envelope);
    });
  const pending = (entry: Entry): Pending => {
    const envelope = envelopes.of(queue, entry) as Envelope;
    const { exchange, routingKey } = envelope;
    const cancel = (): void => void queue.purge((other) => other === entry);
    return {
      dueAt: Math.ceil(dueOf(entry)),
      id: () => envelope.id,
      message: () => withoutMarksOfWait(queue.storage.get(entry), shortString(exchange), shortString(routingKey)),
      waitingFor: () => [],
      requireWrite: () => session.require('write', 'exchange', exchange || 'amq.default'),
      deliver(): void {
        sendToLastStep(queue, queue.storage.get(entry), envelope);
        cancel();
      },
      cancel,
    };
  };
  return {
    soonest(count: number, exchange: string | undefined): { total: number; first: Pending[] } {
      const entries = where((envelope) => exchange === undefined || envelope.exchange === exchange);
      const last = Float64Array.from(entries, dueOf).sort()[count - 1] ?? Infinity;
      return { total: entries.length, first: entries.filter((entry) => dueOf(entry) <= last).map(pending) };
    },
    find: (id) => (id.startsWith(ID_PREFIX) ? where((envelope) => envelope.id === id).map(pending)[0] : undefined),
  };
}

/** From there it takes the way of any due message, with the same care for one that finds no queue. */
function sendToLastStep({ vhost }: Queue, waiting: Message, { ladder, due }: Envelope): void {
  const exchange = vhost.exchange(due === undefined ? `${ladder}.due` : `${ladder}.ready`);
  const envelope = new Map(envelopeTable(waiting));
  if (due !== undefined) envelope.set('due', { type: 'double', value: Math.min(due, vhost.model.clock.now()) });
  const headers = new Map(waiting.headers).set(ENVELOPE_HEADER, { type: 'table', value: envelope });
  const message = waiting.with({ headers, expiration: undefined }, exchange.name);
  if (
    vhost.deliver(exchange, message, vhost.routing.route(exchange, message, 'dead-letter'), 'dead-letter') !== 'routed'
  )
    throw new ApiError(409, 'conflict', `No queue of '${exchange.name}' took the message, so it goes on waiting.`);
}
