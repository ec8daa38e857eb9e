import { type Fields, type MethodName, publishFrames, type Received, Wire } from '../../support/wire/index.js';
import { Ledger } from './ledger.js';
import type { Step } from './step.js';

const unanswered = ['basic.ack', 'basic.nack', 'basic.reject'];
const numbers = [1, 2];
const probeChannel = 3;

/** A connection with two channels for the steps and one for looking. Whatever gets closed, it opens again. */
export class Client {
  readonly ledgers = new Map<number, Ledger>();
  private wire!: Wire;
  private arrivals: Received[] = [];

  constructor(private readonly url: string) {}

  async connect(): Promise<void> {
    this.wire = await Wire.open(this.url);
    for (const channel of [2, probeChannel]) await this.wire.call(channel, 'channel.open');
    for (const channel of numbers) this.ledgers.set(channel, new Ledger());
  }

  /** Resolves once the channel has handled the step. */
  async perform(channel: number, step: Step, fields: Fields): Promise<void> {
    const { method, message } = step;
    if (message) this.wire.socket.write(publishFrames(channel, fields, message.body, message.properties));
    else if (unanswered.includes(method)) this.wire.send(channel, method, fields);
    else {
      const answer = await this.wire.call(method === 'connection.close' ? 0 : channel, method, fields);
      if (answer.name === `${method}-ok`) this.ledgers.get(channel)!.accepted(step, fields);
      return this.note(answer);
    }
    await this.flush(channel);
    if (!message || !this.ledgers.get(channel)!.confirming) return;
    const confirmOrClose = /^basic\.n?ack$|\.close$/;
    const arrived = this.arrivals.some((it) => it.channel === channel && confirmOrClose.test(it.name));
    if (!arrived) await this.note(await this.wire.take((it) => confirmOrClose.test(it.name)));
  }

  /** Collects what the broker has for this connection's channels, and gives how much has arrived in this step. */
  async collect(): Promise<number> {
    for (const channel of numbers) await this.flush(channel);
    return this.arrivals.length;
  }

  takeArrivals(): Received[] {
    return this.arrivals.splice(0);
  }

  async probe(method: MethodName, fields: Fields): Promise<Received> {
    const answer = await this.wire.call(probeChannel, method, fields);
    if (answer.name === 'channel.close') {
      this.wire.send(probeChannel, 'channel.close-ok');
      await this.wire.call(probeChannel, 'channel.open');
    }
    return answer;
  }

  close(): Promise<void> {
    return this.wire.close();
  }

  destroy(): void {
    this.wire?.socket.destroy();
  }

  // A channel handles things in order, so the answer to a method that does nothing comes after all else that it has.
  private async flush(channel: number): Promise<void> {
    const answer = await this.wire.call(channel, 'channel.flow', { active: true });
    await this.note(answer.name === 'channel.flow-ok' ? undefined : answer);
  }

  private async note(answer?: Received): Promise<void> {
    this.arrivals.push(...this.wire.inbox.splice(0).filter((it) => it.name !== 'end'));
    if (!answer) return;
    this.arrivals.push(answer);
    const { name, channel } = answer;
    if (name === 'end') throw new Error('The broker hung up without a word.');
    if (name === 'connection.close') this.wire.send(0, 'connection.close-ok');
    if (name === 'channel.close') this.wire.send(channel, 'channel.close-ok');
    if (name.startsWith('connection.close')) {
      this.wire.socket.end();
      await this.wire.take(() => false);
      await this.connect();
    } else if (name.startsWith('channel.close')) {
      await this.wire.call(channel, 'channel.open');
      this.ledgers.set(channel, new Ledger());
    }
  }
}
