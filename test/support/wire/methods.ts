/** AMQP 0-9-1 methods: class id, method id, and the fields in wire order. A field with no type is a bit. */
const closing = 'replyCode:short replyText:shortstr classId:short methodId:short';
const tuning = 'channelMax:short frameMax:long heartbeat:short';
const exchangeBinding = 'ticket:short destination:shortstr source:shortstr routingKey:shortstr nowait arguments:table';
const queueBinding = 'ticket:short queue:shortstr exchange:shortstr routingKey:shortstr';
const route = 'exchange:shortstr routingKey:shortstr';

const methods = {
  'connection.start': [10, 10, 'major:octet minor:octet serverProperties:table mechanisms:longstr locales:longstr'],
  'connection.start-ok': [10, 11, 'clientProperties:table mechanism:shortstr response:longstr locale:shortstr'],
  'connection.tune': [10, 30, tuning],
  'connection.tune-ok': [10, 31, tuning],
  'connection.open': [10, 40, 'vhost:shortstr capabilities:shortstr insist'],
  'connection.open-ok': [10, 41, 'knownHosts:shortstr'],
  'connection.close': [10, 50, closing],
  'connection.close-ok': [10, 51, ''],
  'connection.blocked': [10, 60, 'reason:shortstr'],
  'connection.unblocked': [10, 61, ''],
  'connection.update-secret': [10, 70, 'secret:longstr reason:shortstr'],
  'connection.update-secret-ok': [10, 71, ''],
  'channel.open': [20, 10, 'outOfBand:shortstr'],
  'channel.open-ok': [20, 11, 'channelId:longstr'],
  'channel.flow': [20, 20, 'active'],
  'channel.flow-ok': [20, 21, 'active'],
  'channel.close': [20, 40, closing],
  'channel.close-ok': [20, 41, ''],
  'exchange.declare': [
    40,
    10,
    'ticket:short exchange:shortstr type:shortstr passive durable autoDelete internal nowait arguments:table',
  ],
  'exchange.declare-ok': [40, 11, ''],
  'exchange.delete': [40, 20, 'ticket:short exchange:shortstr ifUnused nowait'],
  'exchange.delete-ok': [40, 21, ''],
  'exchange.bind': [40, 30, exchangeBinding],
  'exchange.bind-ok': [40, 31, ''],
  'exchange.unbind': [40, 40, exchangeBinding],
  'exchange.unbind-ok': [40, 51, ''],
  'queue.declare': [50, 10, 'ticket:short queue:shortstr passive durable exclusive autoDelete nowait arguments:table'],
  'queue.declare-ok': [50, 11, 'queue:shortstr messageCount:long consumerCount:long'],
  'queue.bind': [50, 20, `${queueBinding} nowait arguments:table`],
  'queue.bind-ok': [50, 21, ''],
  'queue.purge': [50, 30, 'ticket:short queue:shortstr nowait'],
  'queue.purge-ok': [50, 31, 'messageCount:long'],
  'queue.delete': [50, 40, 'ticket:short queue:shortstr ifUnused ifEmpty nowait'],
  'queue.delete-ok': [50, 41, 'messageCount:long'],
  'queue.unbind': [50, 50, `${queueBinding} arguments:table`],
  'queue.unbind-ok': [50, 51, ''],
  'basic.qos': [60, 10, 'prefetchSize:long prefetchCount:short global'],
  'basic.qos-ok': [60, 11, ''],
  'basic.consume': [
    60,
    20,
    'ticket:short queue:shortstr consumerTag:shortstr noLocal noAck exclusive nowait arguments:table',
  ],
  'basic.consume-ok': [60, 21, 'consumerTag:shortstr'],
  'basic.cancel': [60, 30, 'consumerTag:shortstr nowait'],
  'basic.cancel-ok': [60, 31, 'consumerTag:shortstr'],
  'basic.publish': [60, 40, `ticket:short ${route} mandatory immediate`],
  'basic.return': [60, 50, `replyCode:short replyText:shortstr ${route}`],
  'basic.deliver': [60, 60, `consumerTag:shortstr deliveryTag:longlong redelivered ${route}`],
  'basic.get': [60, 70, 'ticket:short queue:shortstr noAck'],
  'basic.get-ok': [60, 71, `deliveryTag:longlong redelivered ${route} messageCount:long`],
  'basic.get-empty': [60, 72, 'clusterId:shortstr'],
  'basic.ack': [60, 80, 'deliveryTag:longlong multiple'],
  'basic.reject': [60, 90, 'deliveryTag:longlong requeue'],
  'basic.recover-async': [60, 100, 'requeue'],
  'basic.recover': [60, 110, 'requeue'],
  'basic.recover-ok': [60, 111, ''],
  'basic.nack': [60, 120, 'deliveryTag:longlong multiple requeue'],
  'confirm.select': [85, 10, 'nowait'],
  'confirm.select-ok': [85, 11, ''],
  'tx.select': [90, 10, ''],
  'tx.select-ok': [90, 11, ''],
  'tx.commit': [90, 20, ''],
  'tx.commit-ok': [90, 21, ''],
  'tx.rollback': [90, 30, ''],
  'tx.rollback-ok': [90, 31, ''],
} as const;

export type MethodName = keyof typeof methods;
export type Layout = { name: string; type: string }[];

function layout(text: string): Layout {
  return (text.match(/\S+/g) ?? []).map((field) => {
    const [name, type = 'bit'] = field.split(':');
    return { name: name!, type };
  });
}

const specs = Object.entries(methods).map(([name, [classId, methodId, fields]]) => ({
  name: name as MethodName,
  id: (classId << 16) | methodId,
  fields: layout(fields),
}));

export const methodByName = new Map(specs.map((spec) => [spec.name, spec]));
export const methodById = new Map(specs.map((spec) => [spec.id, spec]));

export const propertyLayout = layout(
  `contentType:shortstr contentEncoding:shortstr headers:table deliveryMode:octet priority:octet correlationId:shortstr
   replyTo:shortstr expiration:shortstr messageId:shortstr timestamp:longlong type:shortstr userId:shortstr
   appId:shortstr clusterId:shortstr`,
);
