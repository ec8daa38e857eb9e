import { connect, isIP } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { onAbort } from '../support/async.js';
import type { Address } from './address.js';

/** An address that refuses is there, but its broker may not be. */
export type ProbeResult = 'answered' | 'refused' | 'silent';

const PROTOCOL_HEADER = Buffer.from('AMQP\x00\x00\x09\x01', 'latin1');

/**
 * Tries a new connection, as far as the first word from the other side. A whole login takes too many round trips for a
 * congested link, and a TCP connect alone proves too little: the kernel completes it for a frozen process too.
 */
export function probe({ host, port, tls }: Address, timeout: number, signal: AbortSignal): Promise<ProbeResult> {
  return new Promise((resolve) => {
    const servername = tls?.servername || (isIP(host) ? undefined : host);
    const socket = tls ? connectSecurely({ ...tls, host, port, servername }) : connect({ host, port });
    let connected = false;
    const end = (result: ProbeResult): void => {
      clearTimeout(timer);
      detach();
      socket.destroy();
      resolve(result);
    };
    const timer = setTimeout(end, timeout, 'silent');
    const detach = onAbort(signal, () => end('silent'));
    socket.once(tls ? 'secureConnect' : 'data', () => end('answered'));
    socket.once('end', () => end('refused'));
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      // Once TCP has connected, any failure is the other side's doing, as when its certificate does not verify.
      end(connected || code === 'ECONNREFUSED' ? 'refused' : 'silent');
    });
    socket.once('connect', () => {
      connected = true;
    });
    socket.write(PROTOCOL_HEADER);
  });
}
