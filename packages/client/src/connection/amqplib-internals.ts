// All that the client uses of amqplib beyond its documented API. package.json pins amqplib's version for it.
import type { Socket } from 'node:net';
import type { Channel, ChannelModel, Message, MessageProperties } from 'amqplib';
import type { WireForm } from '../message.js';
import { ignore } from '../support/async.js';
import { type CommonFrame, CommonFrames } from './common-frames.js';
import { firstFrame, frameEnd, setBodySize, toWireForm } from './header-frame.js';
import { Outflow } from './outflow.js';
import { type DecodedProperties, RepeatedProperties } from './repeated-properties.js';

/** The arguments of `basic.publish` and the message's properties, by amqplib's names. */
export type PublishFields = Record<string, unknown>;

export interface PublishFrames {
  readonly method: Buffer;
  readonly header: Buffer;
}

/** Only a header frame has a `size`, which is that of its body. */
interface Frame {
  id?: number;
  size?: number;
  fields: DecodedProperties;
}

interface FrameSink {
  readonly outflow: Outflow;
  write(frames: Buffer): boolean;
  end(): void;
}

interface ChannelSlot {
  channel: { onBufferDrain(): void };
  buffer: FrameSink;
}

interface InnerConnection {
  stream: Socket;
  frameMax: number;
  heartbeat: number;
  maxFrameSize: number;
  recvSinceLastCheck: boolean;
  sentSinceLastCheck: boolean;
  unparsed: { bytes: Buffer; append(chunk: Buffer): void; keepOnly(rest: Buffer): void };
  recvFrame(): Frame | false;
  accept(frame: Frame | CommonFrame): void;
  emit(event: 'frameError', error: unknown): void;
  sendContent(channel: number, body: Buffer): boolean;
  sendMessage(channel: number, method: number, fields: object, kind: number, properties: object, body: Buffer): boolean;
  channels: (ChannelSlot | null)[];
  freshChannel(...parameters: unknown[]): number;
}

interface InnerChannel {
  ch: number;
  connection: InnerConnection;
  rpc(method: number, fields: object, reply: number): Promise<unknown>;
  sendMessage(fields: PublishFields, properties: PublishFields, body: Buffer): boolean;
}

const inner = (channel: Channel): InnerChannel => channel as unknown as InnerChannel;
const innerConnection = (model: ChannelModel): InnerConnection => model.connection as unknown as InnerConnection;

/**
 * amqplib queues each channel's frames, and writes them one by one in a later turn of the event loop. That leaves the
 * broker idle meanwhile, and lets a new channel's frames overtake those of a closed one with the same number. This
 * sends all channels' frames straight to the socket, through one `Outflow`.
 */
export function writeDirectly(model: ChannelModel): void {
  const connection = innerConnection(model);
  const { stream: socket, channels, freshChannel } = connection;
  const outflow = new Outflow(socket);
  const buffer: FrameSink = { outflow, write: (frames: Buffer): boolean => outflow.write(frames), end: ignore };
  connection.freshChannel = (...parameters: unknown[]): number => {
    const number = freshChannel.apply(connection, parameters);
    const slot = channels[number] as ChannelSlot;
    slot.buffer.end();
    slot.buffer = buffer;
    return number;
  };
  socket.on('drain', () => {
    for (const slot of channels.slice(1)) slot?.channel.onBufferDrain();
  });
}

const NO_BODY = Buffer.alloc(0);

/**
 * amqplib pulls each read through the stream's buffer in a later tick, and copies it. This parses it as it comes. And
 * since amqplib's decoding loses types and digits, it leaves each message's properties with their bytes.
 */
export function readDirectly(model: ChannelModel): void {
  const connection = innerConnection(model);
  const { stream: socket, unparsed, maxFrameSize } = connection;
  const common = new CommonFrames();
  const repeated = new RepeatedProperties();
  const decode = (bytes: Buffer, at: number, end: number): Frame => {
    unparsed.bytes = at === 0 ? bytes : bytes.subarray(at);
    const frame = connection.recvFrame() as Frame;
    if (frame.size === undefined) common.learn(bytes, at, end, frame);
    else {
      frame.fields.wireForm = toWireForm(bytes, at, end);
      repeated.learn(bytes, at, end, frame.fields);
    }
    return frame;
  };
  socket.removeAllListeners('readable').on('data', (chunk: Buffer) => {
    connection.recvSinceLastCheck = true;
    if (unparsed.bytes.length === 0) unparsed.bytes = chunk;
    else unparsed.append(chunk);
    const { bytes } = unparsed;
    let at = 0;
    try {
      // With less than a frame, amqplib would read from the socket itself.
      for (let end = frameEnd(bytes, at, maxFrameSize); end > 0; end = frameEnd(bytes, at, maxFrameSize)) {
        const frame = common.read(bytes, at, end) ?? repeated.read(bytes, at, end) ?? decode(bytes, at, end);
        at = end;
        connection.accept(frame);
      }
    } catch (error) {
      connection.emit('frameError', error);
    }
    unparsed.keepOnly(at === bytes.length ? NO_BODY : bytes.subarray(at));
  });
}

/** What these properties were decoded from. */
export function wireFormIn(properties: MessageProperties): WireForm {
  return (properties as Frame['fields']).wireForm as WireForm;
}

/** amqplib does not export its decoder, so this is a read from nowhere. */
export function decodeProperties(channel: Channel, headerFrame: Buffer): MessageProperties {
  const { recvFrame } = Object.getPrototypeOf(inner(channel).connection) as InnerConnection;
  const nowhere = { unparsed: { bytes: headerFrame, keepOnly: ignore }, maxFrameSize: 0 };
  return (recvFrame.call(nowhere) as Frame).fields;
}

/** The frames of a publish with no body. amqplib does not export its encoder, so this is a send to nowhere. */
export function encodePublish(channel: Channel, fields: PublishFields): PublishFrames {
  const { ch, connection, sendMessage } = inner(channel);
  const written: Buffer[] = [];
  const channels = { [ch]: { buffer: { write: (frames: Buffer): number => written.push(frames) } } };
  const nowhere = { ch, connection: { channels, sendMessage: connection.sendMessage, sendContent: ignore } };
  sendMessage.call(nowhere, fields, fields, NO_BODY);
  const frames = Buffer.concat(written);
  const method = firstFrame(frames);
  return { method, header: frames.subarray(method.length) };
}

/** Writes what `encodePublish` made, with a body. Returns false once the write buffer is full. */
export function sendFrames(channel: Channel, { method, header }: PublishFrames, body: Buffer): boolean {
  const { ch, connection } = inner(channel);
  if (!Buffer.isBuffer(body)) throw new TypeError('content is not a buffer');
  // Properties cannot be split, and a broker answers too large a frame by closing the connection.
  if (header.length > connection.frameMax) {
    throw new Error(
      `The message's headers take ${header.length} bytes, and the broker's frame_max is ${connection.frameMax}.`,
    );
  }
  setBodySize(header, body.length);
  const hasRoom = (connection.channels[ch] as ChannelSlot).buffer.write(Buffer.concat([method, header]));
  return connection.sendContent(ch, body) && hasRoom;
}

/** amqplib writes 64 KiB of headers at most, and the other properties come to far less than 4 KiB. */
const LARGEST_PROPERTIES_FRAME = 68 * 1024;

/** `publish`, without its per-message prototype chain for headers and its per-message confirm callback. */
export function sendMessage(channel: Channel, fields: PublishFields, body: Buffer): boolean {
  const mayNotFit = inner(channel).connection.frameMax < LARGEST_PROPERTIES_FRAME;
  return mayNotFit
    ? sendFrames(channel, encodePublish(channel, fields), body)
    : inner(channel).sendMessage(fields, fields, body);
}

/** For frames that are about to go past amqplib. Nothing if the channel is closing, when amqplib has the right error. */
export function outflowOf(channel: Channel): Outflow | undefined {
  if (Object.hasOwn(channel, 'sendMessage')) return undefined;
  const { ch, connection } = inner(channel);
  connection.sentSinceLastCheck = true;
  return connection.channels[ch]?.buffer.outflow;
}

/** Takes the place of amqplib's own confirm window, which would only repeat the listener's work. */
export function onConfirm(
  channel: Channel,
  listener: (tag: number, multiple: boolean, accepted: boolean) => void,
): void {
  channel.removeAllListeners('ack').removeAllListeners('nack');
  channel.on('ack', ({ deliveryTag, multiple }) => listener(deliveryTag, multiple, true));
  channel.on('nack', ({ deliveryTag, multiple }) => listener(deliveryTag, multiple, false));
}

const settled = { fields: { deliveryTag: 0 } } as Message;

/** amqplib settles a delivery by its message, and reads nothing of it but the tag, at once. */
export function deliveryWith(tag: number): Message {
  settled.fields.deliveryTag = tag;
  return settled;
}

/** Whether amqplib threw this because the channel or its connection is closing or closed. */
export function isUseAfterClose(error: unknown): boolean {
  return (error as Error).name === 'IllegalOperationError';
}

export function socketOf(model: ChannelModel): Socket {
  return innerConnection(model).stream;
}

/** The interval that was agreed with the broker, in milliseconds. 0 is off. */
export function heartbeatOf(model: ChannelModel): number {
  return innerConnection(model).heartbeat * 1000;
}

const TX_CLASS = 90 << 16;
const TX_METHODS = { select: TX_CLASS | 10, commit: TX_CLASS | 20 } as const;

/** amqplib can encode the transaction methods, but has no calls for them. */
export async function callTx(channel: Channel, method: keyof typeof TX_METHODS): Promise<void> {
  await inner(channel).rpc(TX_METHODS[method], {}, TX_METHODS[method] + 1);
}
