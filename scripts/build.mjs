import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildConsole } from './build/console.mjs';
import { buildInversify } from './build/inversify.mjs';
import { dist, manifest, writeDistManifest } from './build/manifest.mjs';
import { buildModules } from './build/modules.mjs';
import { buildTypes } from './build/types.mjs';
import { root } from './tools.mjs';

// The output of deleted sources would be packed.
rmSync(dist, { recursive: true, force: true });
buildTypes();
await Promise.all([buildModules(), buildInversify(), buildConsole()]);
writeDistManifest();
chmodSync(join(root, manifest.bin.springhare), 0o755);
