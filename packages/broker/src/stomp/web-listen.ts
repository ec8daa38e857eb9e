import { isUtf8 } from 'node:buffer';
import { createServer, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';
import { OriginGuard } from '../management/origin-guard.js';
import type { BrokerModel } from '../model/model.js';
import { serve } from '../serve.js';
import { Connection } from './connection.js';
import { encodeFrames, HEART_BEAT, type OutgoingFrame } from './frame.js';
import { MAX_HEAD_SIZE } from './frame-parser.js';

const PATH = '/ws';
const SUBPROTOCOLS = ['v12.stomp', 'v11.stomp', 'v10.stomp'];
const PLAIN_TEXT = { 'Content-Type': 'text/plain; charset=utf-8', 'X-Content-Type-Options': 'nosniff' };

/** STOMP over WebSocket. */
export function listen(context: ListenerContext, options: ListenerOptions): Promise<Listener> {
  const { model, logger } = context;
  const { maxMessageSize, handshakeTimeout } = model.limits;
  const guard = new OriginGuard(options.allowedOrigins);
  const server = createServer({ noDelay: true }, (request, response) => {
    response.writeHead(isEndpoint(request) ? 426 : 404, { ...PLAIN_TEXT, Connection: 'close' });
    response.end(`Web STOMP is a WebSocket at ${PATH}.\n`);
  });
  server.on('connection', (socket) => {
    const deadline = setTimeout(() => socket.destroy(), handshakeTimeout);
    for (const event of ['upgraded', 'close']) socket.once(event, () => clearTimeout(deadline));
  });
  const webSockets = new WebSocketServer({
    server,
    clientTracking: false,
    // With room for the NUL and the line ends that close a frame.
    maxPayload: MAX_HEAD_SIZE + maxMessageSize + 16,
    handleProtocols: (offered) => SUBPROTOCOLS.find((protocol) => offered.has(protocol)) ?? false,
    verifyClient({ req: request }, answer): void {
      const refusal = guard.refusal(request.headers);
      // A browser does not show a page why its WebSocket was refused.
      if (refusal) logger.warn(`Refused a Web STOMP connection. ${refusal}`);
      if (refusal) answer(false, 403, refusal, PLAIN_TEXT);
      else answer(isEndpoint(request), 404);
    },
  });
  // It repeats the errors of the HTTP server, which are dealt with there.
  webSockets.on('error', () => {});
  webSockets.on('connection', (webSocket, { socket }) => {
    socket.emit('upgraded');
    accept(model, webSocket, socket);
  });
  return serve(server, context, options, '--web-stomp-port');
}

function isEndpoint({ url = '' }: IncomingMessage): boolean {
  return [PATH, `${PATH}/`].includes(url.split('?', 1)[0] as string);
}

function accept(model: BrokerModel, webSocket: WebSocket, socket: Socket): void {
  const connection = new Connection(model, {
    protocol: 'Web STOMP',
    socket,
    write(frames: readonly OutgoingFrame[]): void {
      const [bytes] = encodeFrames(frames) as [Buffer];
      // A browser drops the connection on a text message that is not UTF-8.
      const allText = isUtf8(bytes);
      let at = 0;
      socket.cork();
      for (const { size } of frames) {
        const message = bytes.subarray(at, at + size);
        webSocket.send(message, { binary: !allText && !isUtf8(message) });
        at += size;
      }
      socket.uncork();
    },
    beat: () => webSocket.send(HEART_BEAT),
    isWritable: () => socket.writable && webSocket.readyState === webSocket.OPEN,
    pause: () => webSocket.pause(),
    resume: () => webSocket.resume(),
    end: () => webSocket.close(1000),
  });
  webSocket.on('message', (bytes: Buffer) => connection.receive(bytes));
  webSocket.on('error', ({ message }) => model.logger.warn(`Closing a Web STOMP connection: ${message}`));
  // The closing handshake is over, though the client may take its time to close the socket.
  socket.once('finish', () => connection.endOfInput());
}
