import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, runNode, runTool } from '../scripts/tools.mjs';

const bench = join(root, 'bench');

function installPeers() {
  const lockfile = readFileSync(join(bench, 'package-lock.json'), 'utf8');
  const installed = join(bench, 'node_modules/.installed-lockfile');
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lockfile) return;
  execSync('npm ci --no-audit --no-fund --loglevel=error', { cwd: bench, stdio: 'inherit' });
  mkdirSync(join(bench, 'node_modules'), { recursive: true });
  writeFileSync(installed, lockfile);
}

// The suites import 'springhare' as a user does, and so get the built package.
function linkProduct() {
  const link = join(bench, 'node_modules/springhare');
  if (!existsSync(link)) symlinkSync('../..', link);
}

runNode(['scripts/setup.mjs']);
installPeers();
linkProduct();
rmSync(join(bench, '.build'), { recursive: true, force: true });
runTool('typescript', 'tsc', ['-p', 'bench']);
runNode(['bench/.build/bench/harness/main.js', ...process.argv.slice(2)]);
