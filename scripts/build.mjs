import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, runTool } from './tools.mjs';

// The compiler leaves the output of deleted sources behind, and it would be packed.
rmSync(join(root, 'dist'), { recursive: true, force: true });
runTool('typescript', 'tsc', ['-p', 'tsconfig.build.json']);
if (existsSync(join(root, 'packages/console/vite.config.ts')))
  runTool('vite', 'vite', ['build', 'packages/console', '--logLevel', 'warn']);
if (existsSync(join(root, 'dist/cli/src/main.js'))) chmodSync(join(root, 'dist/cli/src/main.js'), 0o755);
