import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import Table from 'cli-table3';
import type { Result } from './measure.js';

export const resultsFolder = 'bench/results';

export const format = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

export function table(results: Result[]): string {
  const head = ['Row', 'Side', 'Median', 'Range', 'Ratio', 'Target'];
  const output = new Table({
    head,
    colAligns: ['left', 'left', 'right', 'right', 'right'],
    style: { head: [], border: [] },
  });
  for (const result of results) {
    const lines = (cell: (side: Result['sides'][number]) => string): string => result.sides.map(cell).join('\n');
    output.push([
      result.name,
      lines((side) => side.name),
      lines((side) => `${format(side.median)} ${result.unit}`),
      lines((side) => `${format(Math.min(...side.runs))} to ${format(Math.max(...side.runs))}`),
      result.ratio === undefined ? '' : `${format(result.ratio)}×`,
      verdict(result),
    ]);
  }
  return output.toString();
}

export function verdict({ target, better, unit, met }: Result): string {
  if (!target) return '';
  const goal =
    'ratio' in target ? `${target.ratio}×` : `${better === 'lower' ? '≤' : '≥'} ${format(target.limit)} ${unit}`;
  return met === undefined ? goal : `${goal} ${met ? 'met' : 'MISSED'}`;
}

/** What a run of one suite leaves in the results folder. */
export interface Report {
  title: string;
  machine: { cpu: string | undefined; cores: number; memoryGiB: number; node: string };
  results: Result[];
}

/** Writes the results with the machine that they were taken on, and gives the file's path. */
export function save(name: string, title: string, results: Result[]): string {
  const machine: Report['machine'] = {
    cpu: cpus()[0]?.model,
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    node: process.version,
  };
  const path = `${resultsFolder}/${name}.json`;
  mkdirSync(resultsFolder, { recursive: true });
  writeFileSync(path, `${JSON.stringify({ title, date: new Date(), machine, results }, null, 2)}\n`);
  return path;
}
