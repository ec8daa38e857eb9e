import { DefaultMessageConverter, type PayloadType, TypeRegistry } from '../../src/conversion/index.js';
import { Message, MessageProperties } from '../../src/message.js';

export function setUp(known: PayloadType[] = [], options = {}) {
  const types = new TypeRegistry();
  for (const type of known) types.register(type);
  const converter = new DefaultMessageConverter(types, options);
  const write = (payload: unknown, properties = {}) => converter.toMessage(payload, new MessageProperties(properties));
  const read = (message: Message, type?: PayloadType): any => converter.fromMessage(message, type);
  return { types, write, read, roundTrip: (payload: unknown, type?: PayloadType) => read(write(payload), type) };
}

export function json(body: unknown, headers = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return new Message(Buffer.from(text), { contentType: 'application/json', headers });
}

export const bodyOf = (message: Message) => JSON.parse(message.body.toString());
