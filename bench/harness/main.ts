import { existsSync, readdirSync } from 'node:fs';
import { InvalidArgumentError, program } from 'commander';
import { Bench } from './bench.js';
import { measure, type Result, type Selection } from './measure.js';
import { resultsFolder, save, table } from './report.js';
import type { Suite } from './suite.js';

const suiteModule = (name: string): URL => new URL(`../suites/${name}/suite.js`, import.meta.url);
const suiteNames = readdirSync(new URL('../suites', import.meta.url)).filter((name) => existsSync(suiteModule(name)));

async function runSuite(
  name: string,
  { title, rows }: Suite,
  filter: string,
  bench: Bench,
  selection: Selection,
): Promise<void> {
  const chosen = rows.filter((row) => row.name.toLowerCase().includes(filter.toLowerCase()));
  if (chosen.length === 0) program.error(`No row matches. ${name} has:\n${rows.map((row) => row.name).join('\n')}`);
  console.log(`\n${title}`);
  const results: Result[] = [];
  for (const [index, row] of chosen.entries()) {
    console.error(`  [${index + 1}/${chosen.length}] ${row.name}`);
    try {
      results.push(...(await measure(row, bench, selection)));
    } catch (error) {
      console.error(error);
      process.exitCode = 1;
      // What the failed run left on a shared broker would slow the rows after it.
      await bench.closeBrokers();
    }
  }
  await bench.closeBrokers();
  console.log(table(results));
  const whole = !filter && !selection.side && !selection.runs;
  console.log(`Written to ${save(whole ? name : `${name}.partial`, title, results)}`);
}

function parseRuns(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number of 1 or more.');
  return Number(text);
}

await program
  .name('npm run bench --')
  .addArgument(program.createArgument('[suite]', 'default: all but the very long ones').choices(suiteNames))
  .argument('[row]', 'only the rows whose name contains this', '')
  .option('--side <name>', 'only the sides whose name contains this')
  .option('--runs <count>', 'runs of each side (default: 3)', parseRuns)
  .option('--profile', `write CPU profiles of the bundled broker and the workers to ${resultsFolder}`)
  .option('--page', 'measure nothing, and write the last whole run of each suite into docs/performance.md')
  .action(async (named: string | undefined, filter: string, options: Selection & { profile?: true; page?: true }) => {
    if (options.page) return (await import('./page.js')).writePage(named ? [named] : suiteNames);
    const bench = new Bench(options.profile ? ['--cpu-prof', `--cpu-prof-dir=${resultsFolder}`] : []);
    // The processes would end by themselves, but their data would stay.
    process.once('SIGINT', () =>
      bench
        .endRun()
        .then(() => bench.closeBrokers())
        .finally(() => process.exit(130)),
    );
    for (const name of named ? [named] : suiteNames) {
      const suite: Suite = (await import(suiteModule(name).href)).default;
      if (named || !suite.onRequest) await runSuite(name, suite, filter, bench, options);
    }
  })
  .parseAsync();
