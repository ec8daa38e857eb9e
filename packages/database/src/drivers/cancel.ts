import { once } from 'node:events';
import { connect } from 'node:net';
import { ignore, within } from '#client';

const CANCEL_REQUEST = 80_877_102;
const LONGEST_WAIT = 500;

/** Where a pg client is connected, and the key that the server gave it. */
export interface Cancellable {
  readonly host: string;
  readonly port: number;
  readonly processID: number;
  readonly secretKey: number;
}

/**
 * Asks the server to end the client's statement, which would otherwise keep its locks after the connection has closed.
 * This is the protocol's own request, so a pooler passes it on.
 */
export async function cancelStatement({ host, port, processID, secretKey }: Cancellable): Promise<void> {
  const request = Buffer.alloc(16);
  for (const [index, value] of [request.length, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(value, 4 * index);
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.on('error', ignore).resume().write(request);
  await within(LONGEST_WAIT, once(socket, 'close'));
  socket.destroy();
}
