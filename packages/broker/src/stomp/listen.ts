import { createServer, type Socket } from 'node:net';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';
import { serve } from '../serve.js';
import { Connection } from './connection.js';
import { encodeFrames, HEART_BEAT, type OutgoingFrame } from './frame.js';

const LARGEST_COPIED_BODY = 8000;
const CLOSE_DELAY = 100;

/** STOMP over TCP. */
export function listen(context: ListenerContext, options: ListenerOptions): Promise<Listener> {
  // Half open, so that a client which has sent all it has still gets its receipts.
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    const connection = new Connection(context.model, {
      protocol: 'STOMP',
      socket,
      write(frames: readonly OutgoingFrame[]): void {
        socket.cork();
        for (const piece of encodeFrames(frames, LARGEST_COPIED_BODY)) socket.write(piece);
        socket.uncork();
      },
      beat: () => socket.write(HEART_BEAT),
      isWritable: () => socket.writable,
      pause: () => socket.pause(),
      resume: () => socket.resume(),
      end: () => endSoon(socket),
    });
    socket.on('data', (bytes) => connection.receive(bytes));
    socket.on('end', () => connection.endOfInput());
  });
  return serve(server, context, options, '--stomp-port');
}

/** Lets the client close first: some take it for a lost connection if the broker's close overtakes their own. */
function endSoon(socket: Socket): void {
  if (socket.readableEnded) socket.end();
  else socket.once('end', () => socket.end());
  setTimeout(() => socket.end(), CLOSE_DELAY).unref();
}
