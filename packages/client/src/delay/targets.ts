import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { explained } from '../connection/refusal.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { hasCode, messageOf } from '../errors.js';
import { unroutableError } from '../sending/send-errors.js';
import { type Eventually, ignore } from '../support/async.js';
import type { Binding } from '../topology/binding.js';
import type { DestinationKey } from '../topology/declarable.js';
import type { DelayTopology } from './delay-topology.js';
import type { Ladder } from './ladder.js';
import type { Lanes } from './lanes.js';

/** A target may be deleted, or made again without its binding, so a check is trusted only this long. */
const TRUSTED_FOR = 1000;
const MOST_REMEMBERED = 10_000;

interface Check {
  readonly startedAt: number;
  readonly result: Promise<string>;
  /** Set once it has passed. */
  passed?: { readonly lane: string; readonly connection: Connection };
}

export interface TargetParts {
  readonly topology: DelayTopology;
  readonly link: Link;
  readonly registry: TopologyRegistry;
  readonly ladder: Ladder;
  readonly lanes: Lanes;
  /** Called before a message is sent to this target through this lane. */
  onReady(target: DestinationKey, lane: string): void;
}

/** Makes sure that a delay's target exists, and that its lane and the broker's own way to it do. */
export class Targets {
  private readonly checks = new Map<DestinationKey, Check>();
  private wayCheckedAt = Number.NEGATIVE_INFINITY;
  private mayCheckWay = true;

  constructor(private readonly parts: TargetParts) {}

  /** Sends wait in one line, and their checks should not. Call this as soon as a send is made. */
  beginCheck(target: DestinationKey, now: number): void {
    if (!this.usable(target, now)) this.check(target, now);
  }

  /** `madeAt` is when the send was made, on the scale of `performance.now()`. */
  laneOf(target: DestinationKey, madeAt: number): Eventually<string> {
    const check = this.usable(target, madeAt) ?? this.check(target, performance.now());
    if (check.passed) return check.passed.lane;
    // What was missing before the send was made may be there by now.
    return check.startedAt >= madeAt
      ? check.result
      : check.result.catch(() => this.check(target, performance.now()).result);
  }

  /** Call this when a queue or an exchange has been deleted, and its bindings with it. */
  distrust(): void {
    this.checks.clear();
  }

  /** Gives the broker its own way to the target. Another application's exclusive queue can do without. */
  async bind(connection: Connection, target: DestinationKey): Promise<void> {
    const { topology, registry } = this.parts;
    const binding = topology.bindingTo(target);
    try {
      await connection.pool.use((channel) => channel.bind(binding));
    } catch (error) {
      if (hasCode(error, 'RESOURCE_LOCKED')) return;
      throw error;
    }
    // Messages that are on their way must find the target again after it has been declared anew.
    if (registry.owns(binding)) for (const part of [topology.outExchange, binding]) registry.remember(part);
  }

  private usable(target: DestinationKey, madeAt: number): Check | undefined {
    const check = this.checks.get(target);
    if (!check || madeAt - check.startedAt > TRUSTED_FOR) return undefined;
    return !check.passed || check.passed.connection === this.parts.link.current ? check : undefined;
  }

  private check(target: DestinationKey, startedAt: number): Check {
    const run = async (connection: Connection): Promise<string> => {
      const lane = await this.prepare(connection, target);
      check.passed = { lane, connection };
      return lane;
    };
    const check: Check = { startedAt, result: this.parts.link.run(run) };
    check.result.catch(ignore);
    if (this.checks.size >= MOST_REMEMBERED) this.checks.clear();
    this.checks.set(target, check);
    return check;
  }

  private async prepare(connection: Connection, target: DestinationKey): Promise<string> {
    const { topology, ladder, lanes, onReady } = this.parts;
    const attempt = async (): Promise<string> => {
      await ladder.reach(0);
      await Promise.all([
        this.bind(connection, target).catch((error: unknown) => Promise.reject(this.explain(error, target))),
        this.checkWay(connection),
      ]);
      return lanes.choose(connection, target);
    };
    const lane = await attempt().catch((error: unknown) => {
      if (!hasCode(error, 'NOT_FOUND') || !messageOf(error).includes(`'${topology.prefix}.`)) throw error;
      ladder.distrust();
      lanes.distrust();
      return attempt();
    });
    onReady(target, lane);
    return lane;
  }

  /** A send would be confirmed without these exchanges, and its message then be stuck on its way. */
  private async checkWay({ pool }: Connection): Promise<void> {
    const { ready, pass } = this.parts.topology;
    if (!this.mayCheckWay || performance.now() - this.wayCheckedAt < TRUSTED_FOR) return;
    this.wayCheckedAt = performance.now();
    try {
      await Promise.all([ready, pass].map((name) => pool.use((channel) => channel.checkExchange(name))));
    } catch (error) {
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
      this.mayCheckWay = false;
    }
  }

  private explain(error: unknown, target: DestinationKey): unknown {
    const { destination, destinationType, exchange }: Binding = this.parts.topology.bindingTo(target);
    if (hasCode(error, 'NOT_FOUND') && destinationType === 'queue' && !messageOf(error).includes(`'${exchange}'`)) {
      return unroutableError({ exchange: '', routingKey: destination });
    }
    const cure = hasCode(error, 'ACCESS_REFUSED')
      ? `The user needs write permission on "${destination}" and read permission on "${exchange}".`
      : '';
    return explained(error, `delay a message to ${destinationType} "${destination}"`, cure);
  }
}
