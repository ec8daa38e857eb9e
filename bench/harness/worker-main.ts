import { inspect } from 'node:util';

export interface Call {
  id: number;
  name: string;
  args: unknown[];
}

export interface Outcome {
  id: number;
  result?: unknown;
  error?: string;
}

const loading = import(String(process.argv[2]));

process.on('message', async ({ id, name, args }: Call) => {
  const outcome: Outcome = { id };
  try {
    outcome.result = await (await loading)[name](...args);
  } catch (error) {
    outcome.error = inspect(error);
  }
  process.send?.(outcome);
});
process.on('disconnect', () => process.exit());
