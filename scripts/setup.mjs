import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, runNode } from './tools.mjs';

// Installing also builds, through the `prepare` script.
if (existsSync(join(root, 'node_modules/.package-lock.json'))) runNode(['scripts/build.mjs']);
else execSync('npm ci --include=dev --no-audit --no-fund --loglevel=error', { cwd: root, stdio: 'inherit' });
