import { connect } from 'amqplib';
import { Binding, ConnectionFactory, Queue, RabbitAdmin, RabbitTemplate } from 'springhare';
import { checkParked } from '../checks/as-sent.js';
import { DELAY_PREFIX, isUnbound, UNBOUND_KEY } from '../situation/delays.js';
import { DEAD_QUEUE, hasDeadQueue, QUEUE, RECEIPTS, topologyOf } from '../situation/queue.js';
import { idsIn, itemsOf } from './content.js';
import { type Account, LOST } from './ledger.js';
import { sendNext } from './sending.js';

const ALL = 100_000;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** Where the messages are once every listener has stopped. */
export interface Census {
  parked: Set<Account>;
  waiting: Set<Account>;
  /** What transacted calls have committed. */
  receipts: { id: number; call: number }[];
}

async function declareAsAnotherClient(url: string, topology): Promise<void> {
  const connection = await connect(url, { noDelay: true });
  const channel = await connection.createChannel();
  for (const item of topology) {
    if (item instanceof Queue) await channel.assertQueue(item.name, { arguments: item.arguments });
    else if (item instanceof Binding) await channel.bindQueue(item.destination, item.exchange, item.routingKey);
    else await channel.assertExchange(item.name, item.type);
  }
  await connection.close();
}

/** A client that no fault touches. It sets the topology up, lists, replays and counts. */
export class Operator {
  readonly factory: ConnectionFactory;
  private readonly admin: RabbitAdmin;

  constructor(private readonly world) {
    this.factory = this.connect();
    this.admin = new RabbitAdmin(this.factory);
  }

  /** Whoever declares a target or delays to it also delivers its delays, so this is not the operator's own client. */
  async setUp(): Promise<void> {
    const { situation, stage } = this.world;
    const topology = topologyOf(situation);
    const factory = this.connect();
    try {
      if (situation.queue.foreign) await declareAsAnotherClient(stage.url, topology);
      else await new RabbitAdmin(factory).initialize(topology);
      await sendNext(this.world, { factory }, situation.events.backlog);
    } finally {
      await factory.close(1000);
    }
  }

  async ready(): Promise<number> {
    return (await this.admin.getQueueInfo(QUEUE))!.messageCount;
  }

  async list(): Promise<Account[]> {
    const listed = await this.admin.listParked(QUEUE, { limit: ALL }).catch((error) => {
      this.world.ledger.fault(LOST, `The parked messages cannot be listed: ${error}`);
      return [];
    });
    return listed.flatMap((parked) => this.seeParked(parked));
  }

  /** Where looking at a dead-letter queue would harm it, a refusal is in order. */
  async listDeadLetters(): Promise<Account[]> {
    if (!hasDeadQueue(this.world.situation)) return [];
    const listed = await this.admin.listParked(QUEUE, { from: DEAD_QUEUE, limit: ALL }).catch(() => []);
    return listed.flatMap((parked) => this.seeParked(parked));
  }

  /** Puts the fault of every parked message right, and replays it. A full queue may refuse that. */
  async replay(): Promise<void> {
    const { ledger, situation } = this.world;
    for (const from of hasDeadQueue(situation) ? [undefined, DEAD_QUEUE] : [undefined]) {
      const chosen: Account[] = [];
      const filter = (parked) => {
        for (const account of this.seeParked(parked)) {
          chosen.push(Object.assign(account, { mended: true, parked: false }));
          ledger.note('is mended, and chosen for a replay', [account.id]);
        }
        return true;
      };
      try {
        await this.admin.replayParked(QUEUE, { from, filter });
        for (const account of chosen) account.replayed = true;
      } catch (error) {
        ledger.note(`the replay fails: ${error}`);
        for (const account of chosen) account.parked = true;
      }
    }
  }

  async census(): Promise<Census> {
    const { ledger, situation } = this.world;
    const parked = new Set(await this.list());
    for (const message of hasDeadQueue(situation) ? await this.takeAll(DEAD_QUEUE) : []) {
      const death = message.properties.headers['x-death']?.[0];
      const error = message.properties.headers['x-exception-message'] ?? death?.reason;
      for (const account of this.seeParked({ message, error })) parked.add(account);
    }
    for (const account of situation.delays ? await this.listUndelivered() : []) parked.add(account);
    const left = (await this.bodiesIn(QUEUE)).flatMap(idsIn);
    const receipts = situation.listener.options.transacted ? await this.bodiesIn(RECEIPTS) : [];
    ledger.note(
      'is found parked',
      [...parked].map(({ id }) => id),
    );
    ledger.note('is found on its queue', left);
    return {
      parked,
      waiting: new Set(left.flatMap((id) => ledger.find(id) ?? [])),
      receipts: receipts.map((body) => JSON.parse(body.toString())),
    };
  }

  close(): Promise<void> {
    return this.factory.close(1000);
  }

  private connect(): ConnectionFactory {
    const { clientOptions, url } = this.world.stage;
    return new ConnectionFactory({ ...clientOptions, url, logger: SILENT });
  }

  /** Of the copies that the broker keeps, only those that matched no binding count. */
  private async listUndelivered(): Promise<Account[]> {
    const { ledger, situation } = this.world;
    const list = (name) => this.admin.listParked(DELAY_PREFIX + name, { limit: ALL });
    const copies = (await list('copies')).filter(({ routingKey }) => routingKey === UNBOUND_KEY);
    return [...(await list('parked')), ...copies].flatMap((parked) => {
      const account = ledger.find(idsIn(parked.message.body)[0]);
      if (!account) return [];
      if (!isUnbound(situation, account)) account.parkings.push(String(parked.error));
      checkParked(this.world, account, parked);
      return account;
    });
  }

  /** By consuming, since a quorum queue with a single active consumer refuses a get. */
  private async bodiesIn(queue: string): Promise<Buffer[]> {
    const { stage } = this.world;
    let info = await this.admin.getQueueInfo(queue);
    // RabbitMQ may take a moment to see that the last consumer has gone, and to take its messages back.
    for (let looks = 0; looks < 100 && info!.consumerCount > 0; looks++) {
      await stage.until(() => false, 50);
      info = await this.admin.getQueueInfo(queue);
    }
    const { messageCount } = info!;
    if (messageCount === 0) return [];
    const connection = await connect(stage.url, { noDelay: true });
    const channel = await connection.createChannel();
    const bodies: Buffer[] = [];
    await channel.consume(queue, (message) => message && bodies.push(message.content), { noAck: true });
    await stage.until(() => bodies.length >= messageCount, 10_000);
    await connection.close();
    return bodies;
  }

  private async takeAll(queue: string): Promise<any[]> {
    const template = new RabbitTemplate(this.factory);
    const messages: any[] = [];
    for (let next = await template.receive(queue); next; next = await template.receive(queue)) messages.push(next);
    return messages;
  }

  private seeParked(parked): Account[] {
    return itemsOf(parked.message).flatMap((message) => {
      const account = this.world.ledger.find(idsIn(message.body)[0]);
      if (!account) return [];
      if (account.parkings.length === 0) account.parkings.push(String(parked.error));
      checkParked(this.world, account, { ...parked, message });
      return account;
    });
  }
}
