import { Message } from 'springhare';

/** A `ShipmentRequest` as the Java service of the README puts it on the wire. */
export function requestFromJava(orderId: number): Message {
  return new Message(Buffer.from(`{"orderId":${orderId},"placedAt":1767225600.000000000,"total":19.90}`), {
    contentType: 'application/json',
    contentEncoding: 'UTF-8',
    priority: 0,
    headers: { __TypeId__: 'com.example.shop.ShipmentRequest' },
  });
}
