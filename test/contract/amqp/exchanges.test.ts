import { describe, expect, test } from 'vitest';
import { closing, onRabbitmq3, useSession } from './session.js';

const session = useSession();

describe('declaring', () => {
  test.for([
    ['amq.direct', 'direct'],
    ['amq.fanout', 'fanout'],
    ['amq.topic', 'topic'],
    ['amq.headers', 'headers'],
    ['amq.match', 'headers'],
  ])('%s is there, as a durable %s exchange', async ([exchange, type]) => {
    expect(await session.channel.assertExchange(exchange, type)).toEqual({ exchange });
  });

  test.for([
    ['type', 'topic', {}, "'topic' but current is 'direct'"],
    ['durable', 'direct', { durable: false }, "'false' but current is 'true'"],
    ['auto_delete', 'direct', { autoDelete: true }, "'true' but current is 'false'"],
    ['internal', 'direct', { internal: true }, "'true' but current is 'false'"],
    [
      'alternate-exchange',
      'direct',
      { alternateExchange: 'ae' },
      "the value 'ae' of type 'longstr' but current is none",
    ],
  ] as const)('refuses a second declaration that differs in %s', async ([name, type, options, difference]) => {
    const exchange = await session.exchange('direct');
    expect(await session.refusal((channel) => channel.assertExchange(exchange, type, options))).toBe(
      `406 PRECONDITION_FAILED - inequivalent arg '${name}' for exchange '${exchange}' in vhost '/': received ${difference}`,
    );
  });

  test('refuses an unknown type', async () => {
    const wire = await session.wire();
    wire.send(1, 'exchange.declare', { exchange: 'odd', type: 'x-odd' });
    const refusal = onRabbitmq3 ? 'connection.close 503 COMMAND_INVALID' : 'channel.close 406 PRECONDITION_FAILED';
    expect((await closing(wire)).replace('invalid exchange', 'unknown exchange')).toBe(
      `${refusal} - unknown exchange type 'x-odd'`,
    );
  });

  test('keeps the amq. prefix and the default exchange to itself', async () => {
    const queue = await session.queue();
    const notOnDefault = '403 ACCESS_REFUSED - operation not permitted on the default exchange';
    expect(await session.refusal((channel) => channel.assertExchange('amq.mine', 'direct'))).toBe(
      "403 ACCESS_REFUSED - exchange name 'amq.mine' contains reserved prefix 'amq.*'",
    );
    expect(await session.refusal((channel) => channel.deleteExchange('amq.direct'))).toBe(
      "403 ACCESS_REFUSED - deletion of system exchange 'amq.direct' in vhost '/' not allowed",
    );
    expect(await session.refusal((channel) => channel.assertExchange('', 'direct'))).toBe(notOnDefault);
    expect(await session.refusal((channel) => channel.deleteExchange(''))).toBe(notOnDefault);
    expect(await session.refusal((channel) => channel.bindQueue(queue, '', 'key'))).toBe(notOnDefault);
  });

  test('names a missing exchange', async () => {
    const queue = await session.queue();
    const expected = "404 NOT_FOUND - no exchange 'missing' in vhost '/'";
    expect(await session.refusal((channel) => channel.checkExchange('missing'))).toBe(expected);
    expect(await session.refusal((channel) => channel.bindQueue(queue, 'missing', ''))).toBe(expected);
    expect(await session.refusal((channel) => channel.publish('missing', '', Buffer.of()))).toBe(expected);
  });
});

describe('deleting', () => {
  test('succeeds for what is not there', async () => {
    await expect(session.channel.deleteExchange('missing')).resolves.toEqual({});
    await expect(session.channel.unbindQueue(await session.queue(), 'amq.direct', 'unbound')).resolves.toEqual({});
  });

  test('refuses if-unused while there is a binding', async () => {
    const exchange = await session.exchange('direct');
    await session.boundQueue(exchange);
    expect(await session.refusal((channel) => channel.deleteExchange(exchange, { ifUnused: true }))).toBe(
      `406 PRECONDITION_FAILED - exchange '${exchange}' in vhost '/' in use`,
    );
  });

  test('takes the bindings with it', async () => {
    const exchange = await session.exchange('fanout');
    const queue = await session.boundQueue(exchange);
    await session.channel.deleteExchange(exchange);
    await session.channel.assertExchange(exchange, 'fanout');
    await session.publish(exchange, '', 'lost');
    expect(await session.texts(queue)).toEqual([]);
  });

  test('an auto-delete exchange goes with its last binding', async () => {
    const exchange = await session.exchange('direct', { autoDelete: true });
    const [first, second] = [await session.boundQueue(exchange), await session.boundQueue(exchange)];
    await session.channel.unbindQueue(first, exchange, '');
    expect(await session.exists('exchange', exchange)).toBe(true);
    await session.channel.deleteQueue(second);
    expect(await session.exists('exchange', exchange)).toBe(false);
  });
});
