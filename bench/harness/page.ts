import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { chart } from './chart.js';
import type { Result } from './measure.js';
import { format, type Report, resultsFolder, verdict } from './report.js';

const PAGE = 'docs/performance.md';

function table(results: readonly Result[]): string {
  const rows = results.map((result) => {
    const figures = result.sides.map(({ name, median }) => `${name}: ${format(median)}`).join('<br>');
    const ratio = result.ratio === undefined ? '' : `${format(result.ratio)}×`;
    return `| ${result.name} | ${result.unit} | ${figures} | ${ratio} | ${verdict(result)} |`;
  });
  return ['| Row | Unit | Median | Ratio | Target |', '|---|---|---|--:|---|', ...rows].join('\n');
}

function section(suite: string, { title, machine, results }: Report): string {
  // CPU time explains a figure to whoever tunes it, and stays in the results folder.
  const figures = results.filter(({ name }) => !name.endsWith(': CPU'));
  const image = `images/bench-${suite}.svg`;
  writeFileSync(`docs/${image}`, chart(figures));
  const hardware = `${machine.cores} cores of ${machine.cpu}, ${machine.memoryGiB} GiB, Node ${machine.node}`;
  return [`${title}. \`npm run bench -- ${suite}\` on ${hardware}.`, `![${title}](${image})`, table(figures)].join(
    '\n\n',
  );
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
