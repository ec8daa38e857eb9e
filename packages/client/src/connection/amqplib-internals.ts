// All that the client uses of amqplib beyond its documented API. package.json holds amqplib to one minor version for it.
import type { Socket } from 'node:net';
import type { Channel, ChannelModel } from 'amqplib';
import { ignore } from '../support/async.js';
import type { PublishFields } from './wire.js';

interface FrameSink {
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
  sendMessage(channel: number, method: number, fields: object, kind: number, properties: object, body: Buffer): boolean;
  channels: (ChannelSlot | null)[];
  freshChannel(...parameters: unknown[]): number;
}

interface InnerChannel {
  connection: InnerConnection;
  rpc(method: number, fields: object, reply: number): Promise<unknown>;
  sendMessage(fields: PublishFields, properties: PublishFields, body: Buffer): boolean;
}

const inner = (channel: Channel): InnerChannel => channel as unknown as InnerChannel;

/** With this much gathered it is written at once, so that the broker works while the application goes on. */
const WRITE_AT_BYTES = 16 * 1024;

/**
 * amqplib queues each channel's frames, and writes them one by one in a later turn of the event loop. That leaves the
 * broker idle meanwhile, and lets a new channel's frames overtake those of a closed one with the same number. This
 * sends all channels' frames straight to the socket, in order, joined into as few system calls as keep both sides busy.
 */
export function writeDirectly(model: ChannelModel): void {
  const connection = model.connection as unknown as InnerConnection;
  const { stream: socket, channels, freshChannel } = connection;
  let gathered = 0;
  const flush = (): void => {
    gathered = 0;
    socket.uncork();
  };
  const buffer: FrameSink = {
    write(frames: Buffer): boolean {
      if (gathered === 0) {
        socket.cork();
        process.nextTick(flush);
      }
      const hasRoom = socket.write(frames);
      gathered += frames.length;
      if (gathered >= WRITE_AT_BYTES) flush();
      return hasRoom;
    },
    end: ignore,
  };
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
