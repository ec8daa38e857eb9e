import stringWidth from 'string-width';
import { JsonNumber, printableLine, stringifyExactJson } from '#conventions';
import { print } from './print.js';

/** Prints aligned columns. Numbers go to the right, and what is missing is a dash. */
export function printTable(headings: string[], rows: unknown[][]): Promise<void> {
  const lines = [headings.map((heading) => heading.toUpperCase()), ...rows.map((row) => row.map(cell))];
  const columns = headings.map((_, index) => ({
    width: lines.reduce((widest, line) => Math.max(widest, stringWidth(line[index] ?? '')), 0),
    numeric: rows.some((row) => typeof row[index] === 'number' || row[index] instanceof JsonNumber),
  }));
  const aligned = (line: string[]): string[] =>
    columns.map(({ width, numeric }, index) => {
      const text = line[index] ?? '';
      const padding = ' '.repeat(width - stringWidth(text));
      return numeric ? padding + text : text + padding;
    });
  return print(lines.map((line) => aligned(line).join('  ').trimEnd()).join('\n'));
}

function cell(value: unknown): string {
  if (value === undefined || value === null) return '-';
  if (value === '') return '""';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value !== 'object' || value instanceof JsonNumber) return printableLine(String(value));
  if (Object.keys(value).length === 0) return '-';
  return printableLine(Array.isArray(value) ? value.join(',') : stringifyExactJson(value));
}
