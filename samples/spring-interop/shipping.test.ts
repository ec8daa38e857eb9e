import { Message } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { requestFromJava } from './java-side.js';
import { Shipping, ShippingTopology } from './shipping.js';

const test = rabbitTest({ components: [ShippingTopology, Shipping] });

function expectReadableByJava({ body, properties }: Message) {
  expect(properties).toMatchObject({
    contentType: 'application/json',
    headers: { __TypeId__: 'com.example.shop.Shipment' },
  });
  expect(JSON.parse(String(body))).toEqual({ orderId: 7, trackingCode: 'SH-2026-7' });
}

test('a message from Java is answered on the queue that Java hears', async ({ rabbit }) => {
  await rabbit.template.send('', 'shipping.requests', requestFromJava(7));
  await rabbit.idle();

  expectReadableByJava((await rabbit.template.receive('shipping.shipments'))!);
});

test('a request from Java is answered to the caller', async ({ rabbit }) => {
  expectReadableByJava(await rabbit.template.sendAndReceive('', 'shipping.requests', requestFromJava(7)));
});

test('a serialized Java object is parked, with the cure', async ({ rabbit }) => {
  const properties = { ...requestFromJava(7).properties, contentType: 'application/x-java-serialized-object' };
  await rabbit.template.send('', 'shipping.requests', new Message(Buffer.from('aced0005', 'hex'), properties));

  await rabbit.expectParked({ error: 'The sender needs a JSON converter' });
});
