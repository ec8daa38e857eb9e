import {
  type Backoff,
  backoffInterval,
  type ConnectionFactory,
  describeDestination,
  Message,
  messageOf,
  within,
} from '#client';
import type { Queryable } from '../drivers/driver.js';
import { Poller, type PollerParts, type Rest } from '../poller.js';
import { MESSAGE_COLUMNS } from '../stored-message.js';
import { firstByIndex, milliseconds, READY, timestamp } from '../tables.js';
import { Flight, type Landing, type OutboxRow } from './flight.js';
import { Lease, RENEW_EVERY, WITHOUT_SYNC } from './lease.js';

const MOST_FETCHED = 500;
const MOST_LISTED = 20_000;
const MOST_FLYING = 2000;
const MOST_BYTES = 16 * 2 ** 20;
const SHORTEST_GATHERING = 5;
const LONGEST_GATHERING = 50;
/** For a commit that this instance does not hear of, and for a lease that another holds. */
const LOOKS: Backoff = { initialInterval: 2, multiplier: 1.5, maxInterval: RENEW_EVERY };
const LONGEST_WAIT_FOR_LEASE = 250;
const AFTER_REFUSALS: Backoff = { initialInterval: 250, multiplier: 2, maxInterval: 30_000 };
const LONGEST_ERROR = 2000;
const WARN_EVERY = 60_000;

/**
 * Under load, a look waits this long after one that found `count`, and so finds more. Each costs the database a statement
 * and the broker a flush. The wait grows only from about 2,000 messages a second.
 */
const gatheringAfter = (count: number): number => Math.min(Math.max(SHORTEST_GATHERING, count / 2), LONGEST_GATHERING);

const IS_READY = `waits_until = ${READY} and connection = $1`;

/** With the bounds, even a plan that is made from stale statistics reads little of the index. */
function isAmong(parameter: string): string {
  const bound = (end: string): string => `(select ${end}(id) from unnest(${parameter}::bigint[]) as id)`;
  return `id = any(${parameter}::bigint[]) and id between ${bound('min')} and ${bound('max')}`;
}

export interface RelayParts extends PollerParts {
  readonly database: Queryable;
  readonly schema: string;
  /** The table has recorded what became of these. */
  onLanded(landings: readonly Landing[]): void;
  /** A refused message is to be tried again at this time. */
  onRefusal(time: number): void;
}

/** Takes one connection's messages from the outbox to its broker, oldest first, and deletes each on its confirm. */
export class OutboxRelay {
  readonly poller: Poller;
  private readonly lease: Lease;
  private readonly flight: Flight;
  private readonly client: ConnectionFactory['parts'];
  /** Until the table says so too. */
  private readonly landed: Landing[] = [];
  /**
   * The ids that come next in a backlog. A look from the start must pass every deleted row that is not vacuumed yet, and
   * a look from the last id on would let a transaction pass one that committed before it. A list does neither.
   */
  private listed: string[] = [];
  private emptyLooks = Number.POSITIVE_INFINITY;
  private waits = 0;
  private isClosing = false;
  private lastWarning = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly connection: string,
    factory: ConnectionFactory,
    private readonly parts: RelayParts,
  ) {
    this.client = factory.parts;
    this.poller = new Poller(parts, () => this.look());
    this.lease = new Lease(parts.database, parts.schema, connection);
    this.flight = new Flight(this.client, parts.clock.now.bind(parts.clock), (landing) => {
      this.landed.push(landing);
      this.poller.wake();
    });
    factory.events.on('connected', this.poller.wake).on('lost', this.poller.wake);
  }

  /** Whether it has messages in hand that a broker can take now. */
  get isBusy(): boolean {
    return this.landed.length > 0 || (this.flight.size > 0 && this.client.publisherLink.status.state === 'connected');
  }

  /** Messages have been written that are committed, or may soon be. */
  expectWork(isCommitted: boolean): void {
    if (!isCommitted) this.emptyLooks = 0;
    this.poller.wake();
  }

  /** Leaves what is not confirmed yet to the next instance. */
  async stop(): Promise<void> {
    this.isClosing = true;
    this.abort();
    await within(RENEW_EVERY, this.poller.lookNow());
    await this.poller.stop();
    this.flight.close();
  }

  private async look(): Promise<Rest> {
    const { flight, lease } = this;
    const canSend = (): boolean => this.client.publisherLink.current !== undefined && !this.isClosing;
    // Another instance may reach the broker, so one that cannot does not keep the lease.
    const state = canSend() ? await lease.obtain() : 'away';
    if (state !== 'held') this.abort();
    // Fetching a few for each confirm would cost a statement each time.
    const isFull = flight.bytes >= MOST_BYTES || flight.size + MOST_FETCHED > MOST_FLYING;
    const room = state === 'held' && !isFull ? MOST_FETCHED : 0;
    const wanted = this.listed.slice(0, room);
    const rows = state === 'held' || lease.isHeld || this.landed.length > 0 ? await this.exchange(room, wanted) : [];
    if (canSend()) {
      for (const row of rows) flight.add(row);
      await this.advance(wanted, rows);
    } else this.abort();
    if (state === 'taken') return { most: Math.min(backoffInterval(LOOKS, ++this.waits), LONGEST_WAIT_FOR_LEASE) };
    this.waits = 0;
    const least = isFull || (rows.length > 1 && this.listed.length === 0) ? gatheringAfter(rows.length) : 0;
    return { most: backoffInterval(LOOKS, ++this.emptyLooks), least };
  }

  /** What was in flight must come first again. */
  private abort(): void {
    this.flight.abort();
    this.listed = [];
  }

  /** Strikes what was fetched, or is gone, off the list. A full fetch from the start shows a backlog, which is listed. */
  private async advance(wanted: readonly string[], rows: readonly OutboxRow[]): Promise<void> {
    const last = rows.at(-1);
    if (wanted.length > 0) this.listed.splice(0, last ? wanted.indexOf(last.id) + 1 : wanted.length);
    else if (rows.length === MOST_FETCHED) {
      const { database, schema } = this.parts;
      const backlog = await database.query<{ id: string }>(
        `select id::text from ${schema}.outbox where ${IS_READY} and id <> all($2::bigint[])
         ${firstByIndex('outbox.id', MOST_LISTED)}`,
        [this.connection, this.inHand],
      );
      this.listed = backlog.rows.map(({ id }) => id);
    } else return;
    this.poller.wake();
  }

  private get inHand(): string[] {
    return [...this.flight.ids, ...this.landed.map(({ row }) => row.id)];
  }

  /** Records what has landed, fetches the `wanted` or else the oldest, and gives up the lease if nothing is left. */
  private async exchange(room: number, wanted: readonly string[]): Promise<OutboxRow[]> {
    const { flight, lease, connection, inHand } = this;
    const { database, schema } = this.parts;
    const landings = [...this.landed];
    const mayRelease = flight.size === 0 && this.listed.length === 0;
    await this.recordFailures(landings);
    const [isNext, ids] = wanted.length > 0 ? [isAmong('$4'), wanted] : ['id <> all($4::bigint[])', inHand];
    const { rows } = await database.query<OutboxRow>(
      `with sent as (delete from ${schema}.outbox where ${WITHOUT_SYNC} and ${IS_READY} and ${isAmong('$3')}),
       next as (
         select *, sum(octet_length(body)) over (order by id) - octet_length(body) as before
         from (select * from ${schema}.outbox where ${IS_READY} and ${isNext} ${firstByIndex('id', room)}) as oldest),
       released as (${lease.releaseSql} and $5 and not exists (select from next))
       select id::text, ${MESSAGE_COLUMNS}, refusals, ${milliseconds('created_at')} as created
       from next where before < ${MOST_BYTES} order by next.id`,
      [connection, lease.holder, landings.flatMap(({ kind, row }) => (kind === 'sent' ? row.id : [])), ids, mayRelease],
    );
    if (rows.length === 0 && mayRelease) lease.forget();
    this.landed.splice(0, landings.length);
    for (const landing of landings) if (landing.kind !== 'sent') this.report(landing);
    this.parts.onLanded(landings);
    return rows;
  }

  private async recordFailures(landings: readonly Landing[]): Promise<void> {
    const { database, schema, clock, onRefusal } = this.parts;
    const failures = landings.filter((landing) => landing.kind !== 'sent');
    if (failures.length === 0) return;
    // One time for all, so that they come back in their order.
    const refusals = Math.min(...failures.map(({ row }) => row.refusals));
    const retryAt = clock.now() + backoffInterval(AFTER_REFUSALS, refusals + 1);
    const changes = failures.map(({ row, kind, error }) => ({
      id: row.id,
      until: kind === 'parked' ? 'infinity' : timestamp(retryAt),
      // JSON would escape these in a way that PostgreSQL refuses.
      error: messageOf(error)
        .slice(0, LONGEST_ERROR)
        .replace(/[\0\p{Cs}]/gu, '?'),
    }));
    await database.query(
      `update ${schema}.outbox set waits_until = change.until, error = change.error, refusals = refusals + 1
       from json_to_recordset($2::text::json) as change (id bigint, until timestamptz, error text)
       where ${IS_READY} and outbox.id = change.id`,
      [this.connection, JSON.stringify(changes)],
    );
    if (failures.some(({ kind }) => kind === 'refused')) onRefusal(retryAt);
  }

  private report({ row, stored, kind, error }: Exclude<Landing, { kind: 'sent' }>): void {
    const { logger, events } = this.client;
    const table = `${this.parts.schema.slice(1, -1)}.outbox`;
    const target = describeDestination({ exchange: row.exchange, routingKey: row.routing_key });
    if (kind === 'parked') {
      const message = stored?.message ?? new Message(row.body);
      logger.error(
        { err: error },
        `Parked message ${message.properties.messageId} in the table ${table}: ${messageOf(error)}`,
      );
      events.announce('parked', { queue: table, destination: table, message, error });
    } else if (performance.now() - this.lastWarning >= WARN_EVERY) {
      this.lastWarning = performance.now();
      logger.warn(
        { err: error },
        `A message to ${target} waits in the outbox until the broker takes it: ${messageOf(error)}`,
      );
    }
  }
}
