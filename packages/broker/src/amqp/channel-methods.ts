import type { BindingDefinition } from '../model/definitions.js';
import { ReplyError } from '../model/errors.js';
import type { FieldTable } from '../model/fields.js';
import type { Reader } from '../model/wire/reader.js';
import type { AmqpChannel } from './channel.js';
import { CLOSE_FIELDS } from './close.js';
import { Deliverer } from './deliverer.js';
import type { FrameOutput } from './frame-output.js';
import { type Fields, type Layout, readFields } from './method-fields.js';
import { Method } from './protocol.js';

type Handler = (channel: AmqpChannel, reader: Reader) => void;
type Entry = readonly [method: number, handler: Handler];
type ReplyFields = (output: FrameOutput) => unknown;

/** A method that sends its own reply, if it has one. */
function on<const L extends Layout>(
  method: number,
  layout: L,
  handle: (channel: AmqpChannel, fields: Fields<L>) => void,
): Entry {
  return [method, (channel, reader) => handle(channel, readFields(reader, layout))];
}

/**
 * A method that is answered by `ok`, unless it says `noWait`. `handle` returns what writes the reply's fields, if it has
 * any. If it changed something durable, the reply waits for the disk.
 */
function rpc<const L extends Layout>(
  method: number,
  ok: number,
  layout: L,
  handle: (channel: AmqpChannel, fields: Fields<L>) => unknown,
): Entry {
  return on(method, layout, (channel, fields) => {
    const { model } = channel.session;
    const writes = model.durableWrites;
    const result = handle(channel, fields);
    if (fields.noWait) return;
    const reply = (): void => channel.reply(ok, typeof result === 'function' ? (result as ReplyFields) : undefined);
    if (model.durableWrites === writes) reply();
    else channel.afterFlush(reply);
  });
}

function queueName(channel: AmqpChannel, given: string): string {
  const name = given || channel.lastQueue;
  if (name === '') throw new ReplyError('NOT_FOUND', 'no previously declared queue');
  return name;
}

function count(value: number): ReplyFields {
  return (output) => output.uint32(value);
}

function queueBinding(
  channel: AmqpChannel,
  { queue, source, key, args }: { queue: string; source: string; key: string; args: FieldTable },
): BindingDefinition {
  const destination = queueName(channel, queue);
  const routingKey = queue === '' && key === '' ? destination : key;
  return { source, destination, destinationType: 'queue', routingKey, arguments: args };
}

function exchangeBinding({ source, destination, key, args }: Fields<typeof EXCHANGE_BINDING>): BindingDefinition {
  return { source, destination, destinationType: 'exchange', routingKey: key, arguments: args };
}

function recover(channel: AmqpChannel, { requeue }: { requeue: boolean }): void {
  if (!requeue) throw new ReplyError('NOT_IMPLEMENTED', 'requeue=false');
  channel.model.recover();
}

const QUEUE = { ticket: 'short', queue: 'shortstr' } as const;
const EXCHANGE = { ticket: 'short', name: 'shortstr' } as const;
const ROUTE = { source: 'shortstr', key: 'shortstr' } as const;
const OPTIONS = { noWait: 'bit', args: 'table' } as const;
const EXCHANGE_BINDING = { ticket: 'short', destination: 'shortstr', ...ROUTE, ...OPTIONS } as const;

/** Every method of an open channel but publishing and settling, which `AmqpChannel` reads itself for speed. */
export const CHANNEL_METHODS: ReadonlyMap<number, Handler> = new Map([
  on(Method.channelOpen, { outOfBand: 'shortstr' }, () => {
    throw new ReplyError('CHANNEL_ERROR', "second 'channel.open' seen");
  }),
  on(Method.channelClose, CLOSE_FIELDS, (channel) =>
    channel.close(() => {
      channel.reply(Method.channelCloseOk);
      channel.release();
    }),
  ),
  on(Method.channelFlow, { active: 'bit' }, (channel, { active }) => {
    if (!active) throw new ReplyError('NOT_IMPLEMENTED', 'active=false');
    channel.reply(Method.channelFlowOk, (output) => output.uint8(1));
  }),
  on(Method.accessRequest, { realm: 'shortstr', rights: 'bit' }, (channel) =>
    channel.reply(Method.accessRequestOk, (output) => output.uint16(1)),
  ),

  rpc(
    Method.exchangeDeclare,
    Method.exchangeDeclareOk,
    { ...EXCHANGE, type: 'shortstr', passive: 'bit', durable: 'bit', autoDelete: 'bit', internal: 'bit', ...OPTIONS },
    ({ session: { topology } }, { name, type, passive, durable, autoDelete, internal, args }) =>
      passive
        ? topology.checkExchange(name)
        : topology.declareExchange({ name, type, durable, autoDelete, internal, arguments: args }),
  ),
  rpc(
    Method.exchangeDelete,
    Method.exchangeDeleteOk,
    { ...EXCHANGE, ifUnused: 'bit', noWait: 'bit' },
    (channel, fields) => channel.session.topology.deleteExchange(fields.name, fields),
  ),
  rpc(Method.exchangeBind, Method.exchangeBindOk, EXCHANGE_BINDING, (channel, fields) =>
    channel.session.topology.bind(exchangeBinding(fields)),
  ),
  rpc(Method.exchangeUnbind, Method.exchangeUnbindOk, EXCHANGE_BINDING, (channel, fields) =>
    channel.session.topology.unbind(exchangeBinding(fields)),
  ),

  rpc(
    Method.queueDeclare,
    Method.queueDeclareOk,
    { ...QUEUE, passive: 'bit', durable: 'bit', exclusive: 'bit', autoDelete: 'bit', ...OPTIONS },
    (channel, { queue, passive, durable, exclusive, autoDelete, args }): ReplyFields => {
      const { topology } = channel.session;
      const { name, messageCount, consumerCount } = passive
        ? topology.checkQueue(queue)
        : topology.declareQueue({ name: queue, durable, autoDelete, arguments: args }, { exclusive });
      channel.lastQueue = name;
      return (output) => output.shortString(name).uint32(messageCount).uint32(consumerCount);
    },
  ),
  rpc(Method.queueBind, Method.queueBindOk, { ...QUEUE, ...ROUTE, ...OPTIONS }, (channel, fields) =>
    channel.session.topology.bind(queueBinding(channel, fields)),
  ),
  rpc(Method.queueUnbind, Method.queueUnbindOk, { ...QUEUE, ...ROUTE, args: 'table' }, (channel, fields) =>
    channel.session.topology.unbind(queueBinding(channel, fields)),
  ),
  rpc(Method.queuePurge, Method.queuePurgeOk, { ...QUEUE, noWait: 'bit' }, (channel, { queue }) =>
    count(channel.session.topology.purgeQueue(queueName(channel, queue))),
  ),
  rpc(
    Method.queueDelete,
    Method.queueDeleteOk,
    { ...QUEUE, ifUnused: 'bit', ifEmpty: 'bit', noWait: 'bit' },
    (channel, fields) => count(channel.session.topology.deleteQueue(queueName(channel, fields.queue), fields)),
  ),

  rpc(Method.basicQos, Method.basicQosOk, { size: 'long', prefetch: 'short', global: 'bit' }, (channel, fields) => {
    if (fields.size !== 0) throw new ReplyError('NOT_IMPLEMENTED', `prefetch_size!=0 (${fields.size})`);
    channel.model.qos(fields.prefetch, fields.global);
  }),
  rpc(
    Method.basicConsume,
    Method.basicConsumeOk,
    { ...QUEUE, tag: 'shortstr', noLocal: 'bit', noAck: 'bit', exclusive: 'bit', ...OPTIONS },
    (channel, { queue, tag, noAck, exclusive, args }): ReplyFields => {
      const options = { queue: queueName(channel, queue), tag, noAck, exclusive, arguments: args };
      const actualTag = channel.model.consume(options, new Deliverer(channel.connection, channel.number));
      return (output) => output.shortString(actualTag);
    },
  ),
  rpc(Method.basicCancel, Method.basicCancelOk, { tag: 'shortstr', noWait: 'bit' }, (channel, { tag }): ReplyFields => {
    channel.model.cancel(tag);
    return (output) => output.shortString(tag);
  }),
  on(Method.basicGet, { ...QUEUE, noAck: 'bit' }, (channel, { queue, noAck }) => {
    const got = channel.model.get(queueName(channel, queue), noAck);
    if (got) {
      const before: ReplyFields = (output) => output.uint64(got.deliveryTag).uint8(Number(got.redelivered));
      channel.replyWithContent(Method.basicGetOk, got.message, before, got.messageCount);
    } else channel.reply(Method.basicGetEmpty, (output) => output.shortString(''));
  }),
  on(Method.basicRecoverAsync, { requeue: 'bit' }, recover),
  rpc(Method.basicRecover, Method.basicRecoverOk, { requeue: 'bit' }, recover),

  rpc(Method.confirmSelect, Method.confirmSelectOk, { noWait: 'bit' }, ({ model }) => model.selectConfirms()),
  rpc(Method.txSelect, Method.txSelectOk, {}, ({ model }) => model.selectTransactions()),
  rpc(Method.txCommit, Method.txCommitOk, {}, ({ model }) => model.commit()),
  rpc(Method.txRollback, Method.txRollbackOk, {}, ({ model }) => model.rollback()),
]);
