// pg lets a query write its own messages, as pg-cursor does. This is all that is used of that.
import type { Preface } from './driver.js';

export interface PgResult {
  rows: unknown[];
  rowCount?: number | null;
  command?: string;
}

interface PgConnection {
  readonly stream: { cork?(): void; uncork?(): void };
  parse(statement: { text: string }): void;
  bind(portal: object): void;
  execute(portal: object): void;
  flush(): void;
}

interface PgQuery {
  submit(connection: PgConnection): unknown;
  handleCommandComplete(message: unknown, connection: PgConnection): void;
}

type Callback = (error: Error | null | undefined, result: PgResult) => void;
export type PgQueryClass = new (sql: string, values: readonly unknown[], callback: Callback) => PgQuery;

export type PrefacedQueryClass = new (preface: Preface, ...rest: ConstructorParameters<PgQueryClass>) => object;

/** For a query with values. Both go in one write and under one Sync, so the server skips it if its preface fails. */
export function prefacedQueryFrom(Query: PgQueryClass): PrefacedQueryClass {
  return class PrefacedQuery extends Query {
    private preface: Preface | undefined;

    constructor(preface: Preface, sql: string, values: readonly unknown[], callback: Callback) {
      super(sql, values, callback);
      this.preface = preface;
    }

    override submit(connection: PgConnection): unknown {
      connection.stream.cork?.();
      try {
        connection.parse({ text: (this.preface as Preface).sql });
        connection.bind({});
        connection.execute({});
        // Its answer then comes at once, which tells a slow query from a silent server.
        connection.flush();
        return super.submit(connection);
      } finally {
        connection.stream.uncork?.();
      }
    }

    override handleCommandComplete(message: unknown, connection: PgConnection): void {
      const { preface } = this;
      this.preface = undefined;
      if (preface) preface.onDone();
      else super.handleCommandComplete(message, connection);
    }
  };
}
