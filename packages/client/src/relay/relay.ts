import type { Connection } from '../connection/connection.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { SHARED_LANE } from '../delay/delay-topology.js';
import type { Ladder } from '../delay/ladder.js';
import type { Lanes } from '../delay/lanes.js';
import { Repeats } from '../delay/repeats.js';
import { MAX_DELAY } from '../delay/steps.js';
import type { Targets } from '../delay/targets.js';
import { messageOf } from '../errors.js';
import type { Message, MessageProperties } from '../message.js';
import type { UnattendedHook } from '../parking/arrival.js';
import { type Eventually, ignore } from '../support/async.js';
import { Binding } from '../topology/binding.js';
import type { Declarable, DestinationKey } from '../topology/declarable.js';
import { Queue } from '../topology/queue.js';
import { FirstUse } from './first-use.js';
import type { Keeper } from './keeper.js';
import { LaneConsumer, type LaneParts } from './lane-consumer.js';
import type { Notices } from './notices.js';

/** RabbitMQ logs an error for each look at a lane that is not there. */
const MOST_LOOKS = 100;
const CLOCKS_MAY_DIFFER = 50;
const MOST_TARGETS = 100_000;
/** Between two looks that a message which the broker passed on has prompted. */
const LOOK_AGAIN_AFTER = 10_000;

export interface RelayParts extends Omit<LaneParts, 'repeats' | 'declareLane' | 'isUsed' | 'leavesToOthers'> {
  readonly registry: TopologyRegistry;
  readonly ladder: Ladder;
  readonly lanes: Lanes;
  readonly targets: Targets;
  readonly keeper: Keeper;
  readonly notices: Notices;
}

/** Has the application attend to the due messages of the targets that it declares, listens to or delays to. */
export class Relay {
  readonly repeats = new Repeats();
  private readonly used = new Set<DestinationKey>();
  /** Those that it has declared or listens to, whose lanes another process may have made. */
  private readonly sought = new Set<DestinationKey>();
  private readonly consumers = new Map<string, LaneConsumer>();
  /** By lane, the latest target. */
  private readonly sentThrough = new Map<string, DestinationKey>();
  /** Lanes whose target the user may not send to. */
  private readonly left = new Set<string>();
  private readonly dueTimes = new WeakMap<MessageProperties, number>();
  private readonly stopping = new Set<Promise<void>>();
  private search: { connection: Connection; isInUse: Eventually<boolean>; seen: Set<DestinationKey> } | undefined;
  private lastPrompt = Number.NEGATIVE_INFINITY;
  private isKnownInUse = false;
  private isStopped = false;
  private readonly firstUse: FirstUse;

  constructor(private readonly parts: RelayParts) {
    this.firstUse = new FirstUse(parts.topology.sign, parts.link, () => this.lookAgain());
  }

  /** Resolves once the broker would tell of a message that one of these exchanges parks. */
  async declared(declarables: readonly Declarable[]): Promise<void> {
    const targetOf = (each: Declarable): DestinationKey => {
      if (each instanceof Queue) return `queue:${each.name}`;
      return `exchange:${each instanceof Binding ? each.exchange : each.name}`;
    };
    await this.seek(declarables.map(targetOf));
  }

  listensTo(queues: readonly string[]): void {
    void this.seek(queues.map((queue): DestinationKey => `queue:${queue}`));
  }

  /** Another process may have begun to delay while there was no connection. */
  reconnected(): void {
    void this.seek([...this.sought]);
  }

  sendsTo(target: DestinationKey, lane: string): void {
    this.use(target);
    // Others may have made lanes since the last look.
    if (!this.isKnownInUse) queueMicrotask(() => this.lookAgain());
    this.sentThrough.set(lane, target);
    this.noteInUse();
    this.attend(lane);
  }

  /** A listener has got a message that no application attended to. Its lane may be newer than the last look. */
  readonly sawUnattended: UnattendedHook = (properties: MessageProperties, lane: string, due: number): void => {
    this.dueTimes.set(properties, due);
    if (this.consumers.has(lane) || this.left.has(lane) || performance.now() - this.lastPrompt < LOOK_AGAIN_AFTER)
      return;
    this.lastPrompt = performance.now();
    if (lane === SHARED_LANE) this.attend(lane);
    this.lookAgain();
  };

  /** For a message that a listener has got: how long before its time a policy has had the broker pass it on, or 0. */
  earliness({ properties }: Message): number {
    const early = (this.dueTimes.get(properties) ?? 0) - this.parts.clock.now();
    return early > CLOCKS_MAY_DIFFER && early <= MAX_DELAY ? Math.ceil(early) : 0;
  }

  /** A message whose lane has lost its binding is now in the shared one, which nobody may be attending to. */
  noteDamage(): void {
    if (this.sentThrough.size > 0 && !this.left.has(SHARED_LANE)) this.attend(SHARED_LANE);
  }

  async repair(connection: Connection): Promise<void> {
    const { lanes, targets } = this.parts;
    await Promise.all([...this.consumers.keys()].map((lane) => lanes.declare(connection, lane)));
    await Promise.allSettled([...this.sentThrough.values()].map((target) => targets.bind(connection, target)));
  }

  /** `deadline` is on the scale of `performance.now()`. */
  async stop(deadline: number): Promise<void> {
    this.isStopped = true;
    this.firstUse.stop();
    this.parts.keeper.stop();
    for (const lane of this.consumers.keys()) this.dismiss(lane, deadline);
    await Promise.all(this.stopping);
  }

  private noteInUse(): void {
    this.isKnownInUse = true;
    this.firstUse.stop();
    this.parts.keeper.start();
  }

  private lookAgain(): void {
    this.search = undefined;
    this.reconnected();
  }

  private use(target: DestinationKey): void {
    if (this.used.size >= MOST_TARGETS) this.used.delete(this.used.values().next().value as DestinationKey);
    this.used.add(target);
  }

  /** The search for lanes goes on in the background. */
  private async seek(targets: readonly DestinationKey[]): Promise<void> {
    const { link, lanes, registry, notices, admitting } = this.parts;
    const own = targets.filter((target) => target !== 'exchange:');
    for (const target of own) this.use(target);
    for (const target of own) if (lanes.mayHaveOwn(target) && this.sought.size < MOST_LOOKS) this.sought.add(target);
    const connection = link.current;
    if (!connection || this.isStopped || own.length === 0) return;
    admitting.track(this.findLanes(connection)).catch(ignore);
    await admitting.track(notices.follow(connection, registry.delayingExchanges));
  }

  private async findLanes(connection: Connection): Promise<void> {
    const { topology, lanes } = this.parts;
    if (this.search?.connection !== connection) {
      this.search = {
        connection,
        isInUse: this.isKnownInUse || this.firstUse.hasHappened(connection),
        seen: new Set(),
      };
    }
    const { isInUse, seen } = this.search;
    if (!(await isInUse)) return;
    this.noteInUse();
    const unseen = [...this.sought].filter((target) => !seen.has(target));
    for (const target of unseen) seen.add(target);
    for (const target of unseen) {
      const lane = this.consumers.has(topology.ownLaneOf(target)) ? undefined : await lanes.find(connection, target);
      if (lane !== undefined && !this.left.has(lane)) this.attend(lane);
    }
  }

  private attend(lane: string): void {
    const { ladder, lanes, logger, admitting } = this.parts;
    if (this.isStopped || this.consumers.has(lane)) return;
    const consumer = new LaneConsumer(lane, {
      ...this.parts,
      repeats: this.repeats,
      declareLane: async (connection: Connection): Promise<void> => {
        this.parts.onDamage();
        await ladder.reach(0);
        await lanes.declare(connection, lane);
      },
      isUsed: (target: DestinationKey): boolean => this.used.has(target),
      leavesToOthers: (): boolean => this.leave(lane),
    });
    this.consumers.set(lane, consumer);
    admitting.track(consumer.start()).catch((error: unknown) => {
      if (this.consumers.get(lane) !== consumer) return;
      const level = this.sentThrough.has(lane) && !this.left.has(lane) ? 'warn' : 'debug';
      logger[level]({ err: error }, `The broker passes delayed messages on by itself, and late: ${messageOf(error)}`);
      this.left.add(lane);
      this.dismiss(lane, performance.now());
    });
  }

  /** Whoever delays to the target may send to it, and is better placed. */
  private leave(lane: string): boolean {
    if (this.sentThrough.has(lane) || lane === SHARED_LANE) return false;
    this.left.add(lane);
    this.dismiss(lane, performance.now());
    return true;
  }

  private dismiss(lane: string, deadline: number): void {
    const stopped = this.consumers.get(lane)?.stop(deadline);
    if (!stopped) return;
    this.consumers.delete(lane);
    this.stopping.add(stopped);
    void stopped.then(() => this.stopping.delete(stopped));
  }
}
