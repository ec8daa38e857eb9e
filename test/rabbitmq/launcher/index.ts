import { Host } from './host.js';
import { type NodeOptions, RabbitNode } from './node.js';

export type { NodeOptions, RabbitNode };

export interface Closable {
  /** Kills every process and deletes the data. */
  close(): Promise<void>;
}

export interface RabbitCluster extends Closable {
  nodes: RabbitNode[];
  urls: string[];
}

/** Starts a throw-away RabbitMQ node on free loopback ports. */
export async function startRabbit(options: NodeOptions = {}): Promise<RabbitNode & Closable> {
  const { nodes, close } = await startCluster({ ...options, size: 1 });
  return Object.assign(nodes[0]!, { close });
}

/** Starts a throw-away cluster, of three nodes by default. */
export async function startCluster({
  size = 3,
  ...options
}: NodeOptions & { size?: number } = {}): Promise<RabbitCluster> {
  const host = await Host.start(options.distribution ?? 'conda');
  const nodes: RabbitNode[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(nodes.map((node) => node.kill()));
    await host.close();
  };
  try {
    for (let number = 1; number <= size; number++)
      nodes.push(await RabbitNode.create(host, `rabbit${number}`, options));
    await Promise.all(nodes.map((node) => node.start()));
    for (const node of nodes.slice(1)) await join(node, nodes[0]!);
  } catch (error) {
    await close();
    throw error;
  }
  return { nodes, urls: nodes.map((node) => node.url), close };
}

async function join(node: RabbitNode, seed: RabbitNode): Promise<void> {
  await node.ctl('stop_app');
  await node.ctl('join_cluster', seed.name);
  await node.ctl('start_app');
}
