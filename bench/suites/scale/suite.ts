import type { Bench, Figure, Remote, Row, Suite } from '../../harness/index.js';

type Host = Remote<typeof import('./host.js')>;
type Figures = Record<string, number>;

const HOUR = 3_600_000;
/** At full size, an operation may take twice as long as at a tenth. */
const flat: Figure = { unit: 'µs', better: 'lower', target: { ratio: 0.5 } };
const heap: Figure = { label: 'heap in use', unit: 'MB', better: 'lower', target: { limit: 200 } };
const reopening: Figure = { label: 'a restart', unit: 'ms', better: 'lower', target: { limit: 3000 } };

/** A broker with a data directory and its client, each in a process of its own, and the figures taken of them. */
class Trial {
  readonly load: Remote<typeof import('./load.js')>;
  readonly figures: Figures = {};
  url = '';
  private readonly dataDir: string;
  private host!: Host;

  constructor(private readonly bench: Bench) {
    this.dataDir = bench.temporaryFolder();
    this.load = bench.worker(new URL('./load.js', import.meta.url));
  }

  /** Returns how long the start took. */
  async start(skipAhead?: number): Promise<number> {
    await this.host?.stop();
    this.host = this.bench.worker(new URL('./host.js', import.meta.url));
    const { url, milliseconds } = await this.host.start(this.dataDir, skipAhead);
    this.url = url;
    return milliseconds;
  }

  /** Notes the broker's CPU time for each operation, which counts its disk thread and not its client. */
  async time(name: string, operations: number, action: (url: string) => Promise<void>): Promise<void> {
    const before = await this.host.cpuMicroseconds();
    await action(this.url);
    this.figures[name] = ((await this.host.cpuMicroseconds()) - before) / operations;
  }

  async weigh(): Promise<void> {
    this.figures.heap = Math.max(this.figures.heap ?? 0, await this.host.heapMegabytes());
  }

  async reopen(): Promise<void> {
    await this.weigh();
    this.figures.reopen = await this.start();
    await this.weigh();
  }

  stop(): Promise<void> {
    return this.host.stop();
  }
}

function row(
  [name, label]: [string, string],
  size: number,
  also: Row['also'],
  run: (trial: Trial, size: number) => Promise<void>,
): Row {
  const side = (count: number) => async (bench: Bench) => {
    const trial = new Trial(bench);
    await trial.start();
    await run(trial, count);
    await trial.stop();
    return trial.figures as Figures & { value: number };
  };
  return { name, label, ...flat, also, sides: { 'Full size': side(size), 'A tenth': side(size / 10) } };
}

const backlog = row(
  ['1,000,000 stored messages of 1 KiB', 'publish'],
  1_000_000,
  { heap, reopen: reopening, 'deliver and ack': flat },
  async (trial, size) => {
    await trial.time('value', size, (url) => trial.load.fillBacklog(url, 'backlog', size));
    await trial.reopen();
    await trial.time('deliver and ack', size, (url) => trial.load.drain(url, ['backlog'], size));
    await trial.load.deleteQueues(trial.url, ['backlog']);
  },
);

const delays = row(
  ['1,000,000 waiting delays', 'publish'],
  1_000_000,
  { heap, reopen: reopening, 'release, deliver and ack': flat },
  async (trial, size) => {
    await trial.time('value', size, (url) => trial.load.scheduleDelays(url, 'due', size));
    await trial.reopen();
    await trial.start(3 * HOUR);
    await trial.time('release, deliver and ack', size, (url) => trial.load.drain(url, ['due'], size));
    await trial.load.deleteQueues(trial.url, ['due']);
  },
);

const queues = row(
  ['10,000 durable queues', 'declare and bind'],
  10_000,
  { publish: flat, heap, reopen: reopening, 'deliver and ack': flat, delete: flat },
  async (trial, size) => {
    const names = Array.from({ length: size }, (_, index) => `queue-${index}`);
    const messages = 200_000;
    await trial.time('value', size, (url) => trial.load.declareQueues(url, names));
    await trial.time('publish', messages, (url) => trial.load.publishToEach(url, names, messages));
    await trial.reopen();
    await trial.time('deliver and ack', messages, (url) => trial.load.drain(url, names, messages));
    await trial.time('delete', size, (url) => trial.load.deleteQueues(url, names));
  },
);

const connections = row(
  ['2,000 connections', 'open and consume'],
  2000,
  { heap, delivery: flat, close: flat },
  async (trial, size) => {
    const rounds = 20;
    await trial.time('value', size, (url) => trial.load.connect(url, size));
    await trial.weigh();
    await trial.time('delivery', size * rounds, () => trial.load.broadcast(rounds));
    await trial.time('close', size, () => trial.load.disconnect());
  },
);

export default {
  title: "The bundled broker at scale, with a data directory; times in µs are the broker's CPU time",
  rows: [backlog, delays, queues, connections],
} satisfies Suite;
