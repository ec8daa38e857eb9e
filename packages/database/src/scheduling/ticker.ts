import type { RabbitTemplate } from '#client';
import type { Database } from '../database.js';
import type { Queryable } from '../drivers/driver.js';
import { Poller, type PollerParts, type Rest } from '../poller.js';
import { milliseconds, timestamp } from '../tables.js';
import type { Rule } from './rule.js';

/** In case the machine's clock was set, or another instance has changed the rule. */
const LOOK_EVERY = 30_000;

export interface Job {
  readonly name: string;
  readonly rule: Rule;
  /** Its ticks go to this queue. */
  readonly queue: string;
  readonly template: RabbitTemplate;
}

/** Sends one message for each tick of a job. Every instance tries, and the one that moves the job's row on does. */
export class Ticker {
  readonly poller: Poller;
  private isEntered = false;

  constructor(
    private readonly job: Job,
    private readonly database: Database,
    private readonly background: Queryable,
    private readonly schema: string,
    private readonly parts: PollerParts,
  ) {
    this.poller = new Poller(parts, () => this.look());
  }

  private async look(): Promise<Rest> {
    const { background, schema } = this;
    const { name, rule } = this.job;
    const now = Math.floor(this.parts.clock.now());
    // Only a start replaces another rule, or two versions of a service would keep putting off each other's ticks.
    await background.query(
      `insert into ${schema}.jobs as job select $1, $2, $3 where $4 or not exists (select from ${schema}.jobs where name = $1)
       on conflict (name) do update set rule = excluded.rule, due_at = excluded.due_at where job.rule <> excluded.rule`,
      [name, rule.text, timestamp(rule.next(now, now)), !this.isEntered],
    );
    this.isEntered = true;
    const { rows } = await background.query(
      `select ${milliseconds('due_at')} as due from ${schema}.jobs where name = $1`,
      [name],
    );
    const due = Number(rows[0]?.due);
    if (due <= now) await this.tick(due, rule.next(now, due));
    this.poller.expect(due <= now ? rule.next(now, due) : due);
    return { most: LOOK_EVERY };
  }

  private tick(due: number, next: number): Promise<void> {
    const { database, schema } = this;
    const { name, rule, queue, template } = this.job;
    const send = async (): Promise<void> => {
      const { rowCount } = await database.query(
        `update ${schema}.jobs set due_at = $3, rule = $4 where name = $1 and ${milliseconds('due_at')} = $2`,
        [name, String(due), timestamp(next), rule.text],
      );
      if (rowCount > 0)
        await template.convertAndSend('', queue, new Date(due), { messageId: `tick-${timestamp(due)}` });
    };
    return database.transaction(send, { isolation: 'read committed' });
  }
}
