import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root, runNode, runTool } from './tools.mjs';

const [name, ...args] = process.argv.slice(2);
const names = readdirSync(join(root, 'samples')).filter((each) => existsSync(join(root, 'samples', each, 'main.ts')));
const usage = `Run a sample with: npm run sample -- NAME\n\n${names.map((each) => `  ${each}`).join('\n')}`;

if (name === undefined) {
  console.log(usage);
} else if (!names.includes(name)) {
  console.error(`There is no sample "${name}". ${usage}`);
  process.exitCode = 2;
} else {
  if (!existsSync(join(root, 'dist'))) runNode(['scripts/setup.mjs']);
  runTool('typescript', 'tsc', ['-p', 'samples']);
  runNode([join('.build/samples', name, 'main.js'), ...args]);
}
