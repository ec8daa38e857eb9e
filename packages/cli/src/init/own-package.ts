import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

interface Manifest {
  name: string;
  version: string;
  files: string[];
}

const require = createRequire(import.meta.url);
const manifestPath = require.resolve('../../../../package.json');

export const packageFolder = dirname(manifestPath);
export const manifest: Manifest = require(manifestPath);
export const tarballName = `${manifest.name}-${manifest.version}.tgz`;

/** Writes this very Springhare, wherever it came from, as a tarball that npm can install. */
export async function packInto(file: string): Promise<void> {
  const copy = await mkdtemp(join(tmpdir(), 'springhare-init-'));
  try {
    for (const name of [...manifest.files, 'README.md', 'LICENSE']) {
      const source = join(packageFolder, name);
      if (existsSync(source)) await cp(source, join(copy, name), { recursive: true });
    }
    // npm would run the build script, whose sources an installed copy does not have.
    await writeFile(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }, undefined, 2));
    await promisify(exec)('npm pack --loglevel=error --pack-destination=.', { cwd: copy });
    await cp(join(copy, tarballName), file);
  } finally {
    await rm(copy, { recursive: true });
  }
}
