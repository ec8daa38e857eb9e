import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, runTool } from './tools.mjs';

// The compiler leaves the output of deleted sources behind, and it would be packed.
rmSync(join(root, 'dist'), { recursive: true, force: true });
runTool('typescript', 'tsc', ['-p', 'tsconfig.build.json']);
runTool('vite', 'vite', ['build', 'packages/console', '--logLevel', 'warn']);
chmodSync(join(root, 'dist/cli/src/main.js'), 0o755);
