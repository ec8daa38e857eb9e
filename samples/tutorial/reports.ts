import { Component, Database, PostConstruct, Scheduled } from 'springhare';

@Component()
export class Reports {
  constructor(private readonly db: Database) {}

  @PostConstruct() // runs once, before any job
  async createTable(): Promise<void> {
    await this.db.query('create table if not exists reports (made_for timestamptz)');
  }

  @Scheduled({ name: 'shop.report', cron: '${report.cron:0 0 2 * * *}', zone: 'UTC' })
  async write(tick: Date): Promise<void> {
    await this.db.query('insert into reports values ($1)', [tick]);
    console.log(`Wrote the report of ${tick.toISOString()}`);
  }
}
