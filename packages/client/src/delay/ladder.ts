import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { hasCode } from '../errors.js';
import type { Declarable } from '../topology/declarable.js';
import { Exchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';
import type { DelayTopology } from './delay-topology.js';
import { declareOwn, exists } from './own-declarations.js';
import { STEPS } from './steps.js';

/** Declares as much of the ladder as the messages so far need. */
export class Ladder {
  /** The most steps that it has been seen to have. */
  height = 0;
  private connection: Connection | undefined;
  /** How many steps are known to be whole on that connection, or -1 before the base is. */
  private declared = -1;
  private extending: Promise<void> | undefined;

  constructor(
    private readonly topology: DelayTopology,
    private readonly link: Link,
  ) {}

  get queues(): string[] {
    return this.steps.flatMap((part) => (part instanceof Queue ? part.name : []));
  }

  get exchanges(): string[] {
    return [...this.topology.base(), ...this.steps].flatMap((part) => (part instanceof Exchange ? part.name : []));
  }

  private get steps(): Declarable[] {
    return Array.from({ length: this.height }, (_, step) => this.topology.step(step)).flat();
  }

  /** Returns nothing if it is known to have that many steps already. */
  reach(height: number): Promise<void> | undefined {
    if (this.connection === this.link.current && height <= this.declared) return undefined;
    this.extending ??= this.link
      .run((connection) => this.extend(connection, height))
      .finally(() => {
        this.extending = undefined;
      });
    return this.extending.then(() => this.reach(height));
  }

  /** Something is missing, so the next message has it declared again. */
  distrust(): void {
    // Many messages tell of one loss, and those that come during the repair tell nothing new.
    if (!this.extending) this.declared = -1;
  }

  /** Finds the steps that other processes have added. */
  async survey(connection: Connection): Promise<void> {
    while (this.height < STEPS && (await exists(connection, 'exchange', this.topology.entryOf(this.height)))) {
      this.height++;
    }
  }

  private async extend(connection: Connection, height: number): Promise<void> {
    const { topology } = this;
    if (this.connection !== connection) this.declared = -1;
    this.connection = connection;
    const { declared } = this;
    const parts = declared < 0 ? topology.base() : [];
    for (let step = Math.max(declared, 0); step < height; step++) parts.push(...topology.step(step));
    const declare = (): Promise<void> => declareOwn(connection, topology.prefix, parts);
    // Whoever has made a repair necessary may still be deleting.
    await declare().catch((error: unknown) => (hasCode(error, 'NOT_FOUND') ? declare() : Promise.reject(error)));
    this.height = Math.max(this.height, height);
    this.declared = height;
  }
}
