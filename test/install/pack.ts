import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { pack } from './sources.js';

declare module 'vitest' {
  interface ProvidedContext {
    tarball: string;
  }
}

/** Packs once for all install tests. */
export async function setup(project: TestProject): Promise<() => void> {
  const folder = mkdtempSync(join(tmpdir(), 'springhare-pack-'));
  project.provide('tarball', await pack(folder));
  return () => rmSync(folder, { recursive: true });
}
