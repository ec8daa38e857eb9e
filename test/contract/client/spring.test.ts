// The Java side is played with the bytes that Spring AMQP 4 puts on the wire.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MessageType, RemoteError } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, fail, foreignChannel } from './setup.js';

const target = useTarget();

@MessageType('com.example.OrderPlaced')
class OrderPlaced {}
@MessageType('com.example.OrderCancelled')
class OrderCancelled {}

const SPRING = { contentEncoding: 'UTF-8', priority: 0, deliveryMode: 2 };
const byJsonConverter = (__TypeId__) => ({ ...SPRING, contentType: 'application/json', headers: { __TypeId__ } });
const BY_DEFAULT_CONVERTER = { ...SPRING, contentType: 'text/plain' };

describe('a Spring caller', () => {
  /** Sends each request over direct reply-to, and gives the replies once the last has its own. */
  async function ask(handler, properties, bodies = ['"ping"']) {
    const { queue, listen } = connect(target.url);
    const name = await queue();
    await listen(name, handler);
    const spring = await foreignChannel(target.url);
    const replies = [];
    const replyTo = 'amq.rabbitmq.reply-to';
    await spring.consume(replyTo, (reply) => replies.push({ ...reply.properties, body: reply.content }), {
      noAck: true,
    });
    for (const body of bodies)
      spring.sendToQueue(name, Buffer.from(body), { ...properties, replyTo, correlationId: body });
    await expect.poll(() => replies.at(-1)?.correlationId).toBe(bodies.at(-1));
    return replies;
  }

  test.for([
    ['é "x"', '"é \\"x\\""', 'java.lang.String'],
    [undefined, 'null', 'java.lang.Object'],
  ])('with a JSON converter gets %j as JSON', async ([result, body, __TypeId__]) => {
    expect(await ask(() => result, byJsonConverter('java.lang.String'))).toMatchObject([
      { contentType: 'application/json', headers: { __TypeId__ }, body: Buffer.from(body) },
    ]);
  });

  test('with a JSON converter gets a failure as a RemoteInvocationResult', async () => {
    const [reply] = await ask(() => fail('no stock'), byJsonConverter('java.lang.String'));
    expect(reply).toMatchObject({
      contentType: 'application/json',
      headers: {
        __TypeId__: 'org.springframework.amqp.support.converter.RemoteInvocationResult',
        'x-exception-message': 'no stock',
      },
    });
    expect(JSON.parse(reply.body)).toEqual({
      value: null,
      exception: { message: 'no stock', cause: null, stackTrace: [] },
    });
  });

  test("with the default converter gets a failure in Java's serialization", async () => {
    const [reply] = await ask(() => fail('é€😀\0 out'), BY_DEFAULT_CONVERTER);
    expect(reply.contentType).toBe('application/x-java-serialized-object');
    // `ObjectInputStream` reads these as a RemoteInvocationResult that holds a RuntimeException with that message.
    expect(reply.body.toString('hex')).toBe(
      'aced0005737200416f72672e737072696e676672616d65776f726b2e616d71702e737570706f72742e636f6e7665727465722e52' +
        '656d6f7465496e766f636174696f6e526573756c741dadac9299494a6d0200014c0009657863657074696f6e7400154c6a617661' +
        '2f6c616e672f5468726f7761626c653b78707372001a6a6176612e6c616e672e52756e74696d65457863657074696f6e9e5f0647' +
        '0a3483e5020000787200136a6176612e6c616e672e457863657074696f6ed0fd1f3e1a3b1cc4020000787200136a6176612e6c61' +
        '6e672e5468726f7761626c65d5c635273977b8cb0300014c000d64657461696c4d6573736167657400124c6a6176612f6c616e67' +
        '2f537472696e673b7870740011c3a9e282aceda0bdedb880c080206f757478',
    );
  });

  test('with the default converter gets text for a string, and no reply for nothing', async () => {
    const replies = await ask((text) => (text === 'speak' ? 'é' : undefined), BY_DEFAULT_CONVERTER, ['hush', 'speak']);
    expect(replies).toMatchObject([{ contentType: 'text/plain', body: Buffer.from('é') }]);
  });

  test('is told from other callers, who get strings and failures as text', async () => {
    for (const properties of [
      { contentType: 'application/json' },
      { contentType: 'text/plain', contentEncoding: 'UTF-8' },
    ]) {
      for (const handler of [() => 'boom', () => fail()])
        expect(await ask(handler, properties)).toMatchObject([
          { contentType: 'text/plain', body: Buffer.from('boom') },
        ]);
    }
  });
});

describe('a Spring listener', () => {
  async function answering(body, properties) {
    const { queue, template } = connect(target.url);
    const name = await queue();
    const spring = await foreignChannel(target.url);
    await spring.consume(
      name,
      ({ properties: { replyTo, correlationId } }) =>
        spring.sendToQueue(replyTo, Buffer.from(body), { ...properties, correlationId }),
      { noAck: true },
    );
    return (type?) => template.convertSendAndReceive('', name, { id: 1 }, { type });
  }

  const frame = { methodName: 'place', fileName: 'Shop.java', lineNumber: 7, className: 'com.example.Shop' };
  const exception = {
    cause: null,
    stackTrace: [frame],
    message: 'no stock',
    suppressed: [],
    localizedMessage: 'no stock',
  };
  const usual = byJsonConverter('com.example.OrderPlaced');

  test.for([
    [JSON.stringify({ value: null, exception }), usual],
    [JSON.stringify({ exception, value: null }, null, 2), usual],
    [JSON.stringify({ exception: { ...exception, message: null, cause: exception } }), usual],
    [JSON.stringify({ Value: null, Exception: { stack_trace: [frame], Message: 'no stock' } }), usual],
    [
      '{"exception":{"message":"no stock"}}',
      byJsonConverter('org.springframework.amqp.support.converter.RemoteInvocationResult'),
    ],
    [gzipSync(JSON.stringify({ value: null, exception })), { ...usual, contentEncoding: 'gzip, UTF-8' }],
  ] as const)('that returns its exception fails the request (%#)', async ([body, properties]) => {
    const request = await answering(body, properties);
    for (const type of [undefined, OrderPlaced, String]) {
      const error = await request(type).catch((failure) => failure);
      expect([error instanceof RemoteError, error.message]).toEqual([true, 'no stock']);
    }
  });

  test('that returns a serialized exception fails the request', async () => {
    const body = '\xac\xed\0\x05sr\0Aorg.springframework.amqp.support.converter.RemoteInvocationResult';
    const request = await answering(Buffer.from(body, 'latin1'), {
      contentType: 'application/x-java-serialized-object',
    });
    await expect(request()).rejects.toBeInstanceOf(RemoteError);
  });

  test('may answer with a date', async () => {
    const request = await answering('"2026-03-04T05:06:07Z"', byJsonConverter('java.lang.String'));
    expect(await request(Date)).toEqual(new Date('2026-03-04T05:06:07Z'));
  });

  test('may return a result that has an exception in it', async () => {
    for (const result of [{ exception, ticket: 7 }, { exception: { stackTrace: 'at Shop' } }])
      expect(await (await answering(JSON.stringify(result), byJsonConverter('com.example.Report')))()).toEqual(result);
  });

  test.for([
    ['null', null],
    ['"null"', 'null'],
    ['""', ''],
  ])('that answers %s gives %j', async ([body, result]) => {
    const request = await answering(body, byJsonConverter('java.lang.String'));
    expect([await request(), await request(String)]).toEqual([result, result]);
  });
});

test("Springhare's own caller gets strings, nothing and failures, whatever it sends and expects", async () => {
  const { template, queue, listen } = connect(target.url);
  const name = await queue();
  const results = { text: '"{}"', json: '{"id":7}', nothing: undefined };
  await listen(name, (request) => ((request.want ?? request) in results ? results[request.want ?? request] : fail()));
  for (const wrap of [(want) => want, (want) => ({ want })]) {
    const ask = (want, type?) => template.convertSendAndReceive('', name, wrap(want), { type, priority: 0 });
    expect([await ask('text'), await ask('text', String), await ask('text', Buffer)]).toEqual([
      '"{}"',
      '"{}"',
      Buffer.from('"{}"'),
    ]);
    expect(await ask('json', OrderPlaced)).toStrictEqual(Object.assign(new OrderPlaced(), { id: 7 }));
    for (const type of [undefined, String, Buffer, OrderPlaced]) expect(await ask('nothing', type)).toBeNull();
    await expect(ask('failure')).rejects.toMatchObject({ code: 'REMOTE_ERROR', message: 'boom' });
  }
});

test('the only handler is not given another class that the application knows', async () => {
  const { template, queue, listen, events } = connect(target.url);
  const name = await queue();
  const handled = [];
  await listen(name, { type: OrderPlaced, invoke: (order) => void handled.push(order) });
  await template.convertAndSend(name, new OrderCancelled());
  await template.convertAndSend('', name, { id: 7 }, { headers: { __TypeId__: 'com.other.Order' } });
  await expect.poll(() => [handled.length, events.parked.length]).toEqual([1, 1]);
  expect(handled).toStrictEqual([Object.assign(new OrderPlaced(), { id: 7 })]);
  expect(events.parked[0].error.message).toContain('no handler for type "com.example.OrderCancelled"');
});

test('options in the place of a payload get an error that shows the right call', async () => {
  const { template } = connect(target.url);
  const name = unique('later');
  await expect(template.convertAndSend(name, 'hello', { delay: 5 })).rejects.toMatchObject({
    code: 'NOT_FOUND',
    message: expect.stringContaining(`convertAndSend('', '${name}', payload, options)`),
  });
  await expect(template.convertSendAndReceive(name, 'hello', { timeout: 5 })).rejects.toThrow(
    `convertSendAndReceive('', '${name}'`,
  );
  await expect(template.convertAndSend(name, 'key', { delay: 5, id: 1 })).rejects.toThrow(/check its name\.$/);
});
