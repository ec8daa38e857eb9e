import { execSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const cwd = fileURLToPath(new URL('.', import.meta.url));

/** Installs the libraries that `db.join` is tested with, unless that is done already. */
export function installLibraries(): void {
  const wanted = ['package-lock.json', 'schema.prisma'].map((file) => readFileSync(join(cwd, file), 'utf8')).join('');
  const marker = join(cwd, 'node_modules/.installed');
  if (existsSync(marker) && readFileSync(marker, 'utf8') === wanted) return;
  execSync('npm ci --no-audit --no-fund --loglevel=error', { cwd, stdio: 'inherit' });
  // Prisma would download its migration engine, which `generate` never runs, and would report its use.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  execSync('npx --no-install prisma generate', { cwd, env, stdio: 'pipe' });
  // This folder's package.json hides the project's, through which the other tests find 'springhare'.
  symlinkSync('../../..', join(cwd, 'node_modules/springhare'));
  writeFileSync(marker, wanted);
}
