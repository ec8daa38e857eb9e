import { createServer } from 'node:net';

/** Where the commands look for the HTTP API of a broker, when they are not told. */
export function managementPortBeside(amqpPort: number): number | undefined {
  const port = amqpPort + 10_000;
  return port <= 65_535 ? port : undefined;
}

/** The first of these ports that nothing listens on, or else 0, which asks the system for a free one. */
export async function firstFree(host: string, ports: number[]): Promise<number> {
  for (const port of ports) if (!(await isInUse(host, port))) return port;
  return 0;
}

/** Any other failure is left for the broker to meet and explain. */
function isInUse(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'EADDRINUSE'));
    server.listen({ host, port }, () => server.close(() => resolve(false)));
  });
}
