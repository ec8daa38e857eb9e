import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { chart } from './chart.js';
import type { Result } from './measure.js';
import { format, type Report, resultsFolder } from './report.js';

const PAGE = 'docs/performance.md';
const FEWEST_ROWS = 4;
const CHARTED = ['broker', 'framework'];

const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
const sideNames = ({ sides }: Result): string[] => sides.map(({ name }) => name);

/** With a column for each side, if all rows have the same sides. */
function table(results: readonly Result[]): string {
  const names = new Set(results.map((result) => sideNames(result).join()));
  const columns = names.size === 1 ? sideNames(results[0] as Result) : ['Figures'];
  const hasRatio = results.some(({ ratio }) => ratio !== undefined);
  const rows = results.map(({ name, unit, sides, ratio }) => {
    const figures =
      names.size === 1
        ? sides.map(({ median }) => format(median))
        : [sides.map((side) => `${side.name}: ${format(side.median)}`).join('<br>')];
    return [name, unit, ...figures, ...(hasRatio ? [ratio === undefined ? '' : `${format(ratio)}×`] : [])];
  });
  const head = ['', 'Unit', ...columns, ...(hasRatio ? ['Ratio'] : [])];
  return [head, head.map((_, index) => (index < 2 ? '---' : '--:')), ...rows].map(line).join('\n');
}

/** Rows with the same sides share a table. Those that would leave a table nearly empty go together in the last. */
function tables(results: readonly Result[]): string[] {
  const keyOf = (result: Result): string => sideNames(result).join();
  const groups = [...new Set(results.map(keyOf))].map((key) => results.filter((result) => keyOf(result) === key));
  const large = groups.filter(({ length }) => length >= FEWEST_ROWS);
  const rest = results.filter((result) => !large.flat().includes(result));
  return [...large, rest].filter(({ length }) => length > 0).map(table);
}

function section(suite: string, { title, machine, results }: Report): string {
  // CPU time explains a figure to whoever tunes it, and stays in the results folder.
  const figures = results.filter(({ name }) => !name.endsWith(': CPU'));
  const hardware = `${machine.cores} cores of ${machine.cpu}, ${machine.memoryGiB} GiB, Node ${machine.node}`;
  const parts = [...tables(figures), `Measured by \`npm run bench -- ${suite}\`, on ${hardware}.`];
  if (!CHARTED.includes(suite)) return parts.join('\n\n');
  const image = `images/bench-${suite}.svg`;
  writeFileSync(`docs/${image}`, chart(figures));
  return [`![${title}](${image})`, ...parts].join('\n\n');
}

/** Rewrites what stands between `<!-- SUITE -->` and `<!-- /SUITE -->`, for each suite that has results. */
export function writePage(suites: readonly string[]): void {
  let page = readFileSync(PAGE, 'utf8');
  for (const suite of suites) {
    const path = `${resultsFolder}/${suite}.json`;
    if (!existsSync(path)) continue;
    const place = new RegExp(`<!-- ${suite} -->.*<!-- /${suite} -->`, 's');
    if (!place.test(page))
      throw new Error(`${PAGE} has no place for ${suite}. Add <!-- ${suite} --><!-- /${suite} -->.`);
    const text = section(suite, JSON.parse(readFileSync(path, 'utf8')));
    page = page.replace(place, () => `<!-- ${suite} -->\n${text}\n<!-- /${suite} -->`);
  }
  writeFileSync(PAGE, page);
}
