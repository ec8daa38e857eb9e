// All that the client uses of amqplib beyond its documented API. package.json holds amqplib to one minor version for it.
import type { Socket } from 'node:net';
import type { PassThrough } from 'node:stream';
import type { Channel, ChannelModel } from 'amqplib';
import { ignore } from '../support/async.js';
import type { PublishFields } from './wire.js';

interface InnerConnection {
  stream: Socket;
  frameMax: number;
  sendMessage(channel: number, method: number, fields: object, kind: number, properties: object, body: Buffer): boolean;
  channels: { buffer: PassThrough }[];
  freeChannels: { set(index: number): void; clear(index: number): void };
}

interface InnerChannel {
  ch: number;
  connection: InnerConnection;
  rpc(method: number, fields: object, reply: number): Promise<unknown>;
  sendMessage(fields: PublishFields, properties: PublishFields, body: Buffer): boolean;
}

const inner = (channel: Channel): InnerChannel => channel as unknown as InnerChannel;

/** amqplib writes each message and each ack by itself. This joins all that it writes in one go into one system call. */
export function coalesceWrites(model: ChannelModel): void {
  const socket = (model.connection as unknown as InnerConnection).stream;
  const write = socket.write.bind(socket) as (chunk: Buffer) => boolean;
  const uncork = (): void => socket.uncork();
  socket.write = (chunk: Buffer): boolean => {
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(uncork);
    }
    return write(chunk);
  };
}

/**
 * amqplib reuses a closed channel's number at once, even if its frames still wait for the socket. The broker would
 * then take the old channel's messages for the new one's.
 */
export function holdNumberUntilFlushed(channel: Channel): void {
  const { ch: number, connection } = inner(channel);
  const buffer = connection.channels[number]?.buffer;
  channel.once('close', () => {
    if (!buffer?.readableLength) return;
    connection.freeChannels.set(number);
    buffer.once('end', () => connection.freeChannels.clear(number));
  });
}

const BASIC_CLASS = 60;
const BASIC_PUBLISH = (BASIC_CLASS << 16) | 40;
/** amqplib writes 64 KiB of headers at most, and the other properties come to far less than 4 KiB. */
const LARGEST_PROPERTIES_FRAME = 68 * 1024;

/** Properties cannot be split, and a broker answers too large a frame by closing the connection. */
function refuseOversizedProperties(connection: InnerConnection, fields: PublishFields): void {
  const write = ({ length }: Buffer): void => {
    if (length <= connection.frameMax) return;
    throw new Error(
      `The message's headers take ${length} bytes, and the broker's frame_max is ${connection.frameMax}.`,
    );
  };
  // amqplib does not export its encoder, so this is a send to nowhere.
  const nowhere = { channels: [{ buffer: { write } }], sendContent: ignore };
  connection.sendMessage.call(nowhere, 0, BASIC_PUBLISH, fields, BASIC_CLASS, fields, Buffer.alloc(0));
}

/** `publish`, without its per-message prototype chain for headers and its per-message confirm callback. */
export function sendMessage(channel: Channel, fields: PublishFields, body: Buffer): boolean {
  const { connection } = inner(channel);
  if (connection.frameMax < LARGEST_PROPERTIES_FRAME) refuseOversizedProperties(connection, fields);
  return inner(channel).sendMessage(fields, fields, body);
}

const TX_CLASS = 90 << 16;
const TX_METHODS = { select: TX_CLASS | 10, commit: TX_CLASS | 20 } as const;

/** amqplib can encode the transaction methods, but has no calls for them. */
export async function callTx(channel: Channel, method: keyof typeof TX_METHODS): Promise<void> {
  await inner(channel).rpc(TX_METHODS[method], {}, TX_METHODS[method] + 1);
}
