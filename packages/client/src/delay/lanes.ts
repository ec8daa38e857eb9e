import { createHash } from 'node:crypto';
import type { Connection } from '../connection/connection.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { hasCode } from '../errors.js';
import type { DestinationKey } from '../topology/declarable.js';
import { isTemporary } from '../topology/queue.js';
import { type DelayTopology, OWN_LANES, SHARED_LANE } from './delay-topology.js';
import { claim, declareOwn, exists } from './own-declarations.js';

/** RabbitMQ logs an error for each ticket that turns out to be taken. */
const TICKETS_TRIED = 8;

/** Chooses the queue in which a target's due messages wait for an application: its own, while there are tickets. */
export class Lanes {
  /** Those that this process has asked a lane for. */
  private readonly chosen = new Map<DestinationKey, Promise<string>>();

  constructor(
    private readonly topology: DelayTopology,
    private readonly registry: TopologyRegistry,
  ) {}

  /** A queue that goes with its consumer would leave a lane behind each time. */
  mayHaveOwn(target: DestinationKey): boolean {
    const { destination, destinationType } = this.topology.bindingTo(target);
    return destinationType === 'exchange' || !isTemporary(destination, this.registry.queue(destination));
  }

  /** Resolves to the target's own lane, if somebody has made it. */
  async find(connection: Connection, target: DestinationKey): Promise<string | undefined> {
    const lane = this.topology.ownLaneOf(target);
    return (await exists(connection, 'queue', this.topology.laneQueue(lane).name)) ? lane : undefined;
  }

  async choose(connection: Connection, target: DestinationKey): Promise<string> {
    if (!this.chosen.has(target) && this.chosen.size < OWN_LANES && this.mayHaveOwn(target)) {
      const choice = this.obtain(connection, target);
      this.chosen.set(target, choice);
      choice.catch(() => this.chosen.delete(target));
    }
    return this.chosen.get(target) ?? SHARED_LANE;
  }

  distrust(): void {
    this.chosen.clear();
  }

  declare(connection: Connection, lane: string): Promise<void> {
    return declareOwn(connection, this.topology.prefix, this.topology.lane(lane));
  }

  private async obtain(connection: Connection, target: DestinationKey): Promise<string> {
    const lane = this.topology.ownLaneOf(target);
    if (!(await this.find(connection, target)) && !(await this.takeTicket(connection, lane))) return SHARED_LANE;
    await this.declare(connection, lane);
    return lane;
  }

  private async takeTicket(connection: Connection, lane: string): Promise<boolean> {
    const first = createHash('sha256').update(lane).digest().readUInt16BE();
    try {
      for (let tried = 0; tried < TICKETS_TRIED; tried++) {
        if (await claim(connection, this.topology.ticket((first + tried) % OWN_LANES, lane))) return true;
      }
    } catch (error) {
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
    }
    return false;
  }
}
