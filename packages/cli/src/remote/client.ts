import type { Channel, Connection, ConnectionFactory } from '#client';
import { amqpUrlOf, type RemoteOptions } from './address.js';

/** Runs `work` on AMQP connections that close after it. An unreachable broker is an error at once. */
export async function withConnections<T>(
  options: RemoteOptions,
  work: (connections: ConnectionFactory) => Promise<T>,
): Promise<T> {
  // Loading the client takes longer than all else that a command does, and some runs need only HTTP.
  const client = await import('#client');
  const connections = new client.ConnectionFactory({
    url: amqpUrlOf(options).href,
    connectionName: 'springhare.cli',
    startupTimeout: 0,
    logLevel: 'silent',
  });
  try {
    await connections.start();
    return await work(connections);
  } finally {
    await connections.close();
  }
}

/** For work that must fail, and not go on, when its connection is lost. */
export function withConnection<T>(options: RemoteOptions, work: (connection: Connection) => Promise<T>): Promise<T> {
  return withConnections(options, async ({ parts }) => work(await parts.consumerLink.ready()));
}

/** What `work` leaves unacknowledged goes back to its queue. */
export function withChannel<T>(options: RemoteOptions, work: (channel: Channel) => Promise<T>): Promise<T> {
  return withConnection(options, async (connection) => {
    const channel = await connection.openChannel();
    try {
      return await work(channel);
    } finally {
      await channel.close();
    }
  });
}
