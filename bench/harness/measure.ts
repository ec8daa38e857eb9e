import type { Bench } from './bench.js';
import { percentile } from './counting.js';
import type { Figure, Row, Run } from './suite.js';

export interface Result extends Figure {
  name: string;
  sides: { name: string; median: number; runs: number[] }[];
  /** How many times better ours is than the best side that it is compared with. */
  ratio?: number;
  met?: boolean;
}

export interface Selection {
  runs?: number;
  /** Keeps the sides whose name contains this, in any letter case. */
  side?: string;
}

/** Runs the sides in turn, so that a slow spell of the machine hits them all. Gives one result a figure. */
export async function measure(row: Row, bench: Bench, selection: Selection): Promise<Result[]> {
  const sides = Object.entries({ ...row.sides, ...row.references })
    .filter(([name]) => name.toLowerCase().includes(selection.side?.toLowerCase() ?? ''))
    .map(([name, run]) => ({ name, run, samples: [] as Record<string, number>[] }));
  for (let round = 0; round < (selection.runs ?? row.runs ?? 3); round++)
    for (const side of sides) side.samples.push(await runOnce(side.run, bench, row.timeout));

  return Object.entries({ value: row, ...row.also }).map(([key, figure]) => {
    const { label = key === 'value' ? undefined : key, unit, better = 'higher', target } = figure;
    const medians = sides.map(({ name, samples }) => {
      const runs = samples.flatMap((sample) => sample[key] ?? []);
      return { name, median: percentile(runs, 0.5), runs };
    });
    const name = label ? `${row.name}: ${label}` : row.name;
    const result = { name, unit, better, target, sides: medians.filter((side) => side.runs.length > 0) };
    return judge(result, Object.keys(row.sides));
  });
}

async function runOnce(run: Run, bench: Bench, timeout = 300_000): Promise<Record<string, number>> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`The run did not end within ${timeout} ms.`)), timeout);
  });
  try {
    const sample = await Promise.race([run(bench), overdue]);
    return typeof sample === 'number' ? { value: sample } : sample;
  } finally {
    clearTimeout(timer);
    await bench.endRun();
  }
}

function judge(result: Result, [ourName, ...rivalNames]: string[]): Result {
  const { sides, target, better } = result;
  const ours = sides.find((side) => side.name === ourName)?.median;
  if (ours === undefined) return result;
  const advantage = (other: number): number => (better === 'lower' ? other / ours : ours / other);
  const rivals = sides.filter((side) => rivalNames.includes(side.name));
  const ratio = rivals.length > 0 ? Math.min(...rivals.map((side) => advantage(side.median))) : undefined;
  if (target && 'limit' in target)
    return { ...result, ratio, met: better === 'lower' ? ours <= target.limit : ours >= target.limit };
  return { ...result, ratio, met: target && ratio !== undefined ? ratio >= target.ratio : undefined };
}
