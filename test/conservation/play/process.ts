import { ConnectionFactory, ListenerContainer, RabbitAdmin, RabbitTemplate } from 'springhare';
import { checkHeld } from '../checks/bounded.js';
import { isUnbound } from '../situation/delays.js';
import { keyOf } from '../situation/flow.js';
import { deliveryLimitOf } from '../situation/policy.js';
import { EXCHANGE, KEY, QUEUE, topologyOf } from '../situation/queue.js';
import { idsIn } from './content.js';
import { handlerFor } from './handler.js';
import { FrameProxy } from './proxy.js';
import { ConnectionTap, type Delivery } from './tap.js';

const LONG_ENOUGH = 60_000;
const TIME_TO_CLOSE = 2000;

/** One life of an instance of the application, from its start to its crash or stop. */
export class Process {
  readonly proxy: FrameProxy;
  factory: ConnectionFactory | undefined;
  template!: RabbitTemplate;
  listener: ListenerContainer | undefined;
  started = false;
  /** Whatever it does from now on is ignored. */
  gone = false;
  heldCount = 0;
  heldBytes = 0;
  openSends = 0;
  stopping = false;
  readonly callTimes: number[] = [];

  constructor(
    private readonly world,
    readonly name: string,
    private readonly onDeath: () => void,
  ) {
    this.proxy = new FrameProxy(new URL(world.stage.url), world.alarm, () => this.newTap());
  }

  get held(): Delivery[] {
    return [...this.proxy.lines].flatMap(({ tap }) => [...tap.held]);
  }

  /** What a health check would say is wrong. */
  get complaint(): string | undefined {
    const { state, reason } = this.listener?.status ?? { state: 'starting' };
    const link = this.factory?.status.find((it) => it.state === 'blocked' || it.state === 'connecting');
    if (link) return `${link.role} ${link.state}: ${link.reason}`;
    if (state === 'running') return undefined;
    return ['starting', 'stopping', 'stopped'].includes(state) ? state : reason && `${state}: ${reason}`;
  }

  async start(): Promise<void> {
    const { situation, stage, ledger } = this.world;
    await this.proxy.listen();
    if (this.gone) return this.proxy.close();
    const log = (_fields, text) => this.note(`logs: ${text.slice(0, 200)}`);
    const logger = { debug() {}, info() {}, warn: log, error: log };
    this.factory = new ConnectionFactory({ ...stage.clientOptions, url: this.proxy.url, logger });
    this.factory.events.on('parked', (event) => this.parked(event));
    this.template = new RabbitTemplate(this.factory);
    const handlers = [handlerFor(this.world, this)];
    this.listener = new ListenerContainer(this.factory, {
      id: 'orders',
      queues: [QUEUE],
      handlers,
      ...situation.listener.options,
      orderBy: situation.flow.keys && (({ body }) => keyOf(situation, idsIn(body)[0])),
    });
    try {
      await this.factory.start();
      if (!situation.queue.foreign) await new RabbitAdmin(this.factory).initialize(topologyOf(situation));
      if (!this.stopping) await this.listener.start();
      this.started = true;
      this.note('has started');
    } catch (error) {
      if (this.gone || this.stopping) return;
      ledger.crashes++;
      this.kill(`could not start: ${error}`);
    }
  }

  kill(why: string): void {
    if (this.gone) return;
    this.note(why);
    this.discard();
    if (!this.stopping) this.onDeath();
  }

  /** Stops in good order. The time for that is counted on the stage's clock, which the client's deadline does not follow. */
  async stop(): Promise<void> {
    const { stage, situation, alarm, ledger } = this.world;
    this.stopping = true;
    this.note('is told to stop');
    let stopped = false;
    void Promise.resolve(this.listener?.stop(LONG_ENOUGH)).then(() => {
      stopped = true;
    });
    const grace = situation.realTime ? 1000 : Math.min(30_000, situation.timing.span);
    const inTime = (await stage.until(() => stopped || this.gone, grace)) && !alarm.raised;
    if (!inTime) ledger.interruptions++;
    await this.factory?.close(inTime ? TIME_TO_CLOSE : 0);
    this.note(inTime ? 'has stopped' : 'has stopped at its deadline');
    this.discard();
  }

  discard(): void {
    if (this.gone) return;
    this.gone = true;
    this.proxy.goDown();
    // Not from inside its own handler.
    const closed = Promise.resolve().then(() => this.factory?.close(0));
    this.world.closings.push(closed.finally(() => this.proxy.close()));
  }

  sending(sends: Promise<unknown>): void {
    this.openSends++;
    void sends.then(() => this.openSends--);
  }

  private note(text: string, ids?: number[]): void {
    if (!this.gone) this.world.ledger.note(`${this.name} ${text}`, ids);
  }

  private parked({ message, error, destination }: any): void {
    const { ledger } = this.world;
    if (this.gone) return;
    const ids = idsIn(message.body);
    this.note(`parks it in ${destination}: ${error?.message}`, ids);
    for (const account of ids.flatMap((id) => ledger.find(id) ?? [])) {
      if (isUnbound(this.world.situation, account)) continue;
      if (!account.parked) ledger.progress();
      account.parked = true;
      account.parkings.push(String(error?.message));
    }
  }

  private newTap(): ConnectionTap {
    const { ledger, situation, alarm } = this.world;
    const accountsOf = ({ ids }: Delivery) => ids.flatMap((id) => ledger.find(id) ?? []);
    const release = ({ bytes, ids }: Delivery, text: string) => {
      this.heldCount--;
      this.heldBytes -= bytes;
      ledger.note(`${this.name} ${text}`, ids);
    };
    return new ConnectionTap({
      delivered: (delivery) => {
        const { ids, bytes, redelivered, returns } = delivery;
        this.heldCount++;
        this.heldBytes += bytes;
        this.note(`gets it${redelivered ? ' again' : ''}${returns ? `, after ${returns} returns` : ''}`, ids);
        for (const account of accountsOf(delivery)) {
          account.deliveries++;
          if (delivery.isPassedOn && !redelivered) account.publishes++;
          account.inCall = false;
          account.mostReturns = Math.max(account.mostReturns, returns);
        }
        checkHeld(this.world, this);
      },
      settled: (delivery, how) => release(delivery, `has ${how} it`),
      dropped: (delivery, why) => {
        release(delivery, `loses it: ${why}`);
        if (!alarm.raised || delivery.returns < deliveryLimitOf(situation)) return;
        for (const account of accountsOf(delivery)) account.indefensible = true;
      },
      published: (ids, where) => {
        this.note(`publishes it to ${where}`, ids);
        if (where === `${EXCHANGE}/${KEY}`) for (const id of ids) ledger.accounts[id].publishes++;
      },
      said: (text) => this.note(text, []),
    });
  }
}
