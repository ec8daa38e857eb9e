import { once } from 'node:events';
import { Broker } from 'springhare/broker';
import { expect, it } from 'vitest';
import { Run } from '../../../test/contract/cli/cli.js';
import { freePort } from '../../../test/rabbitmq/launcher/ports.js';
import { firstFreePair } from '../src/dev/broker.js';
import { Child } from '../src/dev/child.js';

it('counts past an AMQP port that is in use', async () => {
  await using other = await Broker.start({ port: await freePort() });
  expect(await firstFreePair(other.port)).toBeGreaterThan(other.port);
});

it("avoids a console's port that is in use", async () => {
  await using other = await Broker.start({ port: await freePort() });
  const below = other.port - 10_000;
  expect(await firstFreePair(below)).toBeGreaterThan(below);
});

it('kills a program that ignores SIGTERM', async () => {
  const program = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log('ready')";
  const child = new Child(['--eval', program], process.env, 'pipe');
  await once(child.stdout, 'data');
  expect(await child.stop(10)).toBe(false);
  expect(await child.ended).toBe('SIGKILL');
});

it('names the cure for a missing tsconfig', async () => {
  const run = await new Run(['dev', 'dist/main.js', '--project', 'none.json']).finish();
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('with --project') });
});
