import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** The broker could not start, for a reason that one line explains. */
export class BrokerStartError extends Error {
  override readonly name = 'BrokerStartError';
}

/** Listens, and returns the port that was taken. `flag` is the command's flag for this port, such as `--stomp-port`. */
export async function bindPort(server: Server, host: string, port: number, flag: string): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const option = flag.slice(2).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
    const problem =
      code === 'EADDRINUSE' ? `Port ${port} on ${host} is in use` : `Cannot listen on ${host}:${port} (${message})`;
    throw new BrokerStartError(`${problem}: choose another with ${flag}, or the ${option} option.`, { cause });
  }
  return (server.address() as AddressInfo).port;
}

/** The host as a URL that reaches it names it. */
export function urlHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return host.includes(':') ? `[${host}]` : host;
}
