import { randomUUID } from 'node:crypto';
import type { Fields, Received } from '../../support/wire/index.js';
import { Client } from './client.js';
import { describeMethod } from './describe.js';
import type { Outcome, Step } from './step.js';

const stepTimeout = 30_000;

/**
 * Plays the steps against a broker. After each, it asks the broker for its state until `quietRounds` more rounds of
 * asking show nothing new.
 */
export async function play(url: string, steps: Step[], quietRounds: number): Promise<Outcome[]> {
  const table = new Table(url, quietRounds);
  const outcomes: Outcome[] = [];
  const watchdog = setTimeout(() => table.abandon(), stepTimeout);
  try {
    await table.open();
    for (const step of steps) {
      watchdog.refresh();
      outcomes.push(await table.take(step));
    }
    await table.clear();
  } catch (error) {
    const step = steps[outcomes.length];
    const sent = step ? `${step.channel}> ${describeMethod(step.method, step.fields, step.message)}` : 'cleaning up';
    outcomes.push({ sent, seen: [`${error} (or gave no answer within ${stepTimeout} ms)`], broken: true });
  } finally {
    clearTimeout(watchdog);
    table.abandon();
  }
  return outcomes;
}

class Table {
  private readonly prefix = `${randomUUID().slice(0, 8)}.`;
  private readonly clients: Client[];
  /** The queues that may exist, each with the client that declared it, who can see it even if it is exclusive. */
  private readonly queues = new Map<string, Client>();
  private readonly exchanges = new Set<string>();
  private fence?: string;
  private lastState: string[] = [];

  constructor(
    url: string,
    private readonly quietRounds: number,
  ) {
    this.clients = [new Client(url), new Client(url)];
  }

  async open(): Promise<void> {
    for (const client of this.clients) await client.connect();
  }

  async take(template: Step): Promise<Outcome> {
    const step: Step = withPrefix(template, this.prefix);
    const client = this.clients[step.channel >> 1]!;
    const number = (step.channel & 1) + 1;
    const prepared = client.ledgers.get(number)!.prepare(step);
    if (!prepared) return { sent: '', seen: [] };
    if (step.fields.arguments?.['x-queue-type'] === 'quorum') await this.raiseFence();
    await client.perform(number, step, prepared.fields);
    if (step.method === 'queue.declare' && !this.queues.has(step.fields.queue))
      this.queues.set(step.fields.queue, client);
    if (step.method === 'exchange.declare') this.exchanges.add(step.fields.exchange);

    const state = await this.settle();
    const changes = state.filter((line) => !this.lastState.includes(line));
    this.lastState = state;
    const seen = [...this.clients.flatMap((it, index) => this.record(step, it, index)), ...changes];
    const sent = `${step.channel}> ${describeMethod(step.method, prepared.shown, step.message)}`;
    const general = (line: string): string => line.replaceAll(this.prefix, '~');
    return { sent: general(sent), seen: seen.map(general) };
  }

  async clear(): Promise<void> {
    const first = this.clients[0]!;
    for (const [queue, client] of this.queues) await client.probe('queue.delete', { queue });
    for (const exchange of this.exchanges) await first.probe('exchange.delete', { exchange });
    if (this.fence) await first.probe('queue.delete', { queue: this.fence });
    for (const client of this.clients) await client.close();
  }

  abandon(): void {
    for (const client of this.clients) client.destroy();
  }

  private record(step: Step, client: Client, index: number): string[] {
    const arrivals = client.takeArrivals();
    return [0, 1, 2].flatMap((number) => {
      const own = arrivals.filter((it) => it.channel === number);
      if (number === 0) return own.map((it) => `connection ${index}< ${describeMethod(it.name, it.fields)}`);
      return client.ledgers
        .get(number)!
        .record(step, own)
        .map((line) => `${index * 2 + number - 1}< ${line}`);
    });
  }

  private async settle(): Promise<string[]> {
    let state: string[] = [];
    let previous = '';
    for (let quiet = 0; quiet < this.quietRounds; ) {
      if (this.fence) await this.clients[0]!.probe('basic.get', { queue: this.fence });
      state = [];
      for (const [queue, client] of this.queues) {
        const answer = await client.probe('queue.declare', { queue, passive: true });
        if (answer.fields.replyCode === 404) this.queues.delete(queue);
        state.push(`${queue} ${summary(answer)}`);
      }
      const current = String([state, await Promise.all(this.clients.map((client) => client.collect()))]);
      quiet = current === previous ? quiet + 1 : 0;
      previous = current;
    }
    return state;
  }

  // RabbitMQ's quorum queues act only after a write to their shared log. A get from an empty one waits for that log.
  private async raiseFence(): Promise<void> {
    if (this.fence) return;
    this.fence = `${this.prefix}fence`;
    const declaration = { queue: this.fence, durable: true, arguments: { 'x-queue-type': 'quorum' } };
    await this.clients[0]!.probe('queue.declare', declaration);
  }
}

function summary({ name, fields }: Received): string {
  return name === 'queue.declare-ok'
    ? `has ${fields.messageCount} ready, ${fields.consumerCount} consuming`
    : `answers ${fields.replyCode}`;
}

function withPrefix(value: any, prefix: string): any {
  if (typeof value === 'string') return value.replace('~', prefix);
  if (Array.isArray(value)) return value.map((item) => withPrefix(item, prefix));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value as Fields).map(([key, item]) => [key, withPrefix(item, prefix)]));
}
