import { randomUUID } from 'node:crypto';
import { AmqpError, AmqpRejectAndDontRequeueError, type Clock, type Contract, keyText } from '#client';
import type { Database } from '../database.js';
import type { Scheduler } from '../scheduling/scheduler.js';
import { fromStored, toStored } from '../stored-value.js';
import { SAGA_TIMEOUT_PREFIX, timestamp } from '../tables.js';
import { SagaInstance } from './saga-instance.js';

/** One class of sagas. */
export interface SagaType {
  readonly name: string;
  readonly connection: string | undefined;
  /** The names of its timeout methods. */
  readonly timeouts: readonly string[];
  /** Brings a timeout to the saga's own queue. */
  readonly timeoutContract: Contract;
  newState(): object;
}

export interface TimeoutPayload {
  readonly key: string;
  readonly method: string;
  /** Tells it from one that was cancelled or replaced when it was on its way already. */
  readonly token: string;
}

export interface SagaRole {
  readonly starts: boolean;
  readonly evenIfCompleted: boolean;
}

export interface SagasParts {
  readonly database: Database;
  readonly scheduler: Scheduler;
  readonly schema: string;
  readonly clock: Clock;
  onCompleted(): void;
}

type Call = (saga: SagaInstance<object>) => unknown;

interface Loaded {
  readonly saga: SagaInstance<object>;
  /** By method, the token of each timeout that is running. */
  readonly tokens: Map<string, string>;
}

const COLUMNS = 'state, timeouts, completed_at is not null as "isCompleted"';

/** Locks a saga's row, calls a handler with its state, and stores the changes, all in the listener's transaction. */
export class Sagas {
  constructor(private readonly parts: SagasParts) {}

  async handle(type: SagaType, { starts, evenIfCompleted }: SagaRole, givenKey: unknown, call: Call): Promise<unknown> {
    const refuse = (expected: string): Error =>
      new AmqpRejectAndDontRequeueError(`The key of the saga ${type.name} must be ${expected}.`);
    const key = keyText(givenKey, refuse);
    const loaded = await this.load(type, key, starts);
    const named = `The saga ${type.name} with the key ${JSON.stringify(key)}`;
    if (!loaded) throw new AmqpError('SAGA_NOT_STARTED', `${named} has not started, or was completed long ago.`);
    if (loaded.saga.isCompleted && !evenIfCompleted) {
      const cure = 'To handle such a message, mark its method @EvenIfCompleted().';
      throw new AmqpRejectAndDontRequeueError(`${named} is completed. ${cure}`);
    }
    return this.run(type, loaded, call);
  }

  async timeOut(type: SagaType, { key, method, token }: TimeoutPayload, call: Call): Promise<void> {
    const loaded = await this.load(type, key, false);
    if (!loaded || loaded.tokens.get(method) !== token) return;
    loaded.tokens.delete(method);
    await this.run(type, loaded, call);
  }

  private async load(type: SagaType, key: string, starts: boolean): Promise<Loaded | undefined> {
    const { database, schema } = this.parts;
    const { rows } = await database.query(
      starts
        ? `insert into ${schema}.sagas (name, key, state) values ($1, $2, '{}')
           on conflict (name, key) do update set name = excluded.name returning ${COLUMNS}`
        : `select ${COLUMNS} from ${schema}.sagas where name = $1 and key = $2 for update`,
      [type.name, key],
    );
    const [row] = rows;
    if (!row) return undefined;
    // A field that the state has gained since it was stored gets its first value.
    const state = Object.assign(type.newState(), fromStored(row.state));
    const tokens = new Map<string, string>(Object.entries(JSON.parse(row.timeouts)));
    return { saga: new SagaInstance(key, state, row.isCompleted, type.timeouts), tokens };
  }

  private async run(type: SagaType, loaded: Loaded, call: Call): Promise<unknown> {
    const { database, schema, clock, onCompleted } = this.parts;
    const { saga, tokens } = loaded;
    const result = await (async () => call(saga))().finally(() => saga.seal());
    // A field that was deleted must not pass for one that the class has gained since.
    const cleared = Object.keys(type.newState()).map((field) => [field, undefined]);
    const state = toStored({ ...Object.fromEntries(cleared), ...saga.state }, "The saga's state");
    await this.changeTimeouts(type, loaded);
    const completedAt = saga.isCompleted ? timestamp(clock.now()) : null;
    await database.query(
      `update ${schema}.sagas set state = $3, timeouts = $4, completed_at = coalesce(completed_at, $5) where name = $1 and key = $2`,
      [type.name, saga.key, state, JSON.stringify(Object.fromEntries(tokens)), completedAt],
    );
    if (saga.isCompleted) onCompleted();
    return result;
  }

  private async changeTimeouts(type: SagaType, { saga, tokens }: Loaded): Promise<void> {
    const { scheduler } = this.parts;
    const { key } = saga;
    const changes = saga.isCompleted
      ? Array.from(tokens.keys(), (method) => [method, undefined] as const)
      : saga.timeoutChanges;
    for (const [method, delay] of changes) {
      const running = tokens.get(method);
      if (running) await scheduler.cancel(SAGA_TIMEOUT_PREFIX + running);
      tokens.delete(method);
      if (delay === undefined) continue;
      const token = randomUUID();
      tokens.set(method, token);
      const payload: TimeoutPayload = { key, method, token };
      await scheduler.schedule(type.timeoutContract, payload, {
        id: SAGA_TIMEOUT_PREFIX + token,
        delay,
        connection: type.connection,
      });
    }
  }
}
