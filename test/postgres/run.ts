// usage: npm run test:postgres [-- vitest arguments]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { installLibraries } from './install.js';

installLibraries();
// It imports `pg` from the folder that has just been filled.
const { startPgBouncer, startPostgres } = await import('./launcher.js');

async function runTests(env: NodeJS.ProcessEnv): Promise<number> {
  const given = process.argv.slice(2);
  const projects = given.some((it) => it.startsWith('--project')) ? [] : ['--project=postgres', '--project=pgbouncer'];
  const command = ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=3', ...projects, ...given];
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const vitest = spawn(process.execPath, command, { cwd, env: { ...process.env, ...env }, stdio: 'inherit' });
  // Staying alive until vitest has ended lets the data be deleted.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => vitest.kill(signal));
  const [status] = await once(vitest, 'exit');
  return status ?? 1;
}

// No test stops this server, so it need not wait for the disk.
const postgres = await startPostgres({ config: { fsync: false, max_connections: 500, max_wal_size: '64MB' } });
try {
  const pooler = await startPgBouncer(postgres.url);
  try {
    process.exitCode = await runTests({ TEST_POSTGRES_URL: postgres.url, TEST_PGBOUNCER_URL: pooler.url });
  } finally {
    await pooler.close();
  }
} finally {
  await postgres.close();
}
