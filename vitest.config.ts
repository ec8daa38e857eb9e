import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

function project(name: string, include: string[], timeout: number, more = {}): TestProjectInlineConfiguration {
  return { extends: true, test: { name, include, testTimeout: timeout, hookTimeout: timeout, ...more } };
}

export default defineConfig({
  // Under `resolve.conditions` this would be ignored, and the tests would silently run against `dist`.
  ssr: { resolve: { conditions: ['springhare-source'] } },
  test: {
    isolate: false,
    setupFiles: 'test/support/fresh-modules.ts',
    // Short-lived objects are most of the tests' garbage, and a larger young generation saves a tenth of their time.
    execArgv: ['--max-semi-space-size=64'],
    expect: { poll: { timeout: 15_000, interval: 10 } },
    projects: [
      project('unit', ['packages/*/test/**/*.test.ts', 'samples/**/*.test.ts'], 30_000),
      project('contract', ['test/contract/**/*.test.ts'], 30_000),
      project('integration', ['test/{project,flow,conservation,database}/**/*.test.ts'], 240_000),
      project('faults', ['test/faults/**/*.test.ts'], 240_000),
      project('install', ['test/install/*.test.ts'], 240_000, { globalSetup: 'test/install/pack.ts' }),
      project('rabbitmq', ['test/rabbitmq/**/*.test.ts'], 240_000),
      project('postgres', ['test/postgres/*.test.ts', 'test/database/**/*.test.ts'], 120_000),
      project('pgbouncer', ['test/postgres/instances.test.ts', 'test/database/**/*.test.ts'], 120_000, {
        env: { TEST_POSTGRES_URL: process.env.TEST_PGBOUNCER_URL ?? '' },
      }),
      project('cluster', ['test/cluster/**/*.test.ts'], 600_000),
      project('browser', ['test/browser/**/*.test.ts'], 90_000, { isolate: true }),
    ],
  },
});
