import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { explained } from '../connection/refusal.js';
import { declare, describe } from '../declaration/declare.js';
import { inOrder } from '../declaration/in-order.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { BrokerError, hasCode } from '../errors.js';
import { unroutableError } from '../sending/send-errors.js';
import { Binding } from '../topology/binding.js';
import type { Declarable, DestinationKey } from '../topology/declarable.js';
import { Queue } from '../topology/queue.js';
import { LadderTopology } from './ladder-topology.js';

/** A target that is deleted and made again has lost its binding, so a binding is trusted only this long. */
const BINDING_TRUSTED_FOR = 1000;

/** Declares as much of one delay ladder as the messages so far need. */
export class Ladder {
  readonly topology: LadderTopology;
  private connection: Connection | undefined;
  /** How many levels exist, or -1 before the base does. */
  private height = -1;
  private readonly bound = new Set<DestinationKey>();
  private boundSince = 0;

  constructor(
    name: string,
    private readonly link: Link,
    private readonly registry: TopologyRegistry,
  ) {
    this.topology = new LadderTopology(name);
  }

  /** Returns nothing if the ladder is known to reach from `topLevel` to the target already. */
  ensure(topLevel: number, target: DestinationKey): Promise<void> | undefined {
    if (performance.now() - this.boundSince > BINDING_TRUSTED_FOR) this.distrustBindings();
    if (this.connection === this.link.current && topLevel < this.height && this.bound.has(target)) return undefined;
    return this.link.run((connection) => this.extend(connection, topLevel, target));
  }

  distrustBindings(): void {
    this.bound.clear();
    this.boundSince = performance.now();
  }

  private async extend(connection: Connection, topLevel: number, target: DestinationKey): Promise<void> {
    if (this.connection !== connection) {
      this.connection = connection;
      this.height = -1;
      this.distrustBindings();
    }
    await inOrder(this.topology.parts(this.height, topLevel), (part) => this.declarePart(connection, part));
    this.height = Math.max(this.height, topLevel + 1);

    const binding = this.topology.bindingTo(target);
    try {
      await connection.pool.use((channel) => channel.bind(binding));
    } catch (error) {
      if (error instanceof BrokerError && error.replyCode === 404 && error.message.includes(binding.exchange)) {
        this.height = -1;
        return this.extend(connection, topLevel, target);
      }
      throw this.targetError(error, binding);
    }
    this.bound.add(target);
    // Messages that are on their way must find the target again after it has been declared anew.
    if (this.registry.owns(binding)) for (const part of [this.topology.exit, binding]) this.registry.remember(part);
  }

  private async declarePart(connection: Connection, part: Declarable): Promise<void> {
    try {
      await declare(connection, part);
    } catch (error) {
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
      if (!(part instanceof Binding) && (await exists(connection, part.name, part instanceof Queue))) return;
      const cure = `The user needs configure, write and read permission on names that start with "${this.topology.name}.", or set delayPrefix to one that it may use.`;
      throw explained((error as Error).cause, `declare ${describe(part)} for delayed messages`, cure);
    }
  }

  private targetError(error: unknown, { destination, destinationType, exchange }: Binding): unknown {
    if (hasCode(error, 'NOT_FOUND') && destinationType === 'queue') {
      return unroutableError({ exchange: '', routingKey: destination });
    }
    const cure = hasCode(error, 'ACCESS_REFUSED')
      ? `The user needs write permission on "${destination}" and read permission on "${exchange}".`
      : '';
    return explained(error, `delay a message to ${destinationType} "${destination}"`, cure);
  }
}

async function exists(connection: Connection, name: string, isQueue: boolean): Promise<boolean> {
  try {
    await connection.pool.use<unknown>((channel) => (isQueue ? channel.checkQueue(name) : channel.checkExchange(name)));
    return true;
  } catch (error) {
    if (error instanceof BrokerError) return false;
    throw error;
  }
}
