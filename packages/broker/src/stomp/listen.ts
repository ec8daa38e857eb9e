import { createServer } from 'node:net';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';
import { serve } from '../serve.js';
import { Connection } from './connection.js';

/** STOMP over TCP. */
export function listen(context: ListenerContext, options: ListenerOptions): Promise<Listener> {
  // Half open, so that a client which has sent all it has still gets its receipts.
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    const connection = new Connection(context.model, {
      protocol: 'STOMP',
      socket,
      write: (frames) => socket.write(frames.length === 1 ? (frames[0] as Buffer) : Buffer.concat(frames)),
      pause: () => socket.pause(),
      resume: () => socket.resume(),
      end: () => socket.end(),
    });
    socket.on('data', (bytes) => connection.receive(bytes));
    socket.on('end', () => connection.endOfInput());
  });
  return serve(server, context, options, '--stomp-port');
}
