import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { Tethered } from '../rabbitmq/launcher/process.js';
import { run, tsc } from '../support/command.js';
import { commit } from './sources.js';
import { createProject, succeed, tarball, userEnv } from './user-project.js';

const tsx = resolve('node_modules/.bin/tsx');
const program = readFileSync('test/install/fixtures/orders.ts', 'utf8');
const withExplicitTypes = program
  .replace('Bean, Binding,', 'Autowired, Bean, Binding,')
  .replace('constructor(private', 'constructor(@Autowired(RabbitTemplate) private')
  .replace('@RabbitHandler()', '@RabbitHandler(Order)');
const success = 'checked Order 7 of 1970';

const sources = { 'npm pack': () => tarball, 'a git URL': commit };

describe.for(Object.entries(sources))('installed from %s', ([, prepare]) => {
  let folder;
  let project;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'springhare-install-'));
    project = join(folder, 'shop');
    await createProject(project, await prepare(join(folder, 'source')));
    const files = {
      'esm.mts': program,
      'commonjs.cts': program,
      'implicit.ts': program,
      'explicit.ts': withExplicitTypes,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
    await succeed([tsc], project);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test.for(['esm.mjs', 'commonjs.cjs'])('a program compiled to %s runs, and exits by itself', async (file) => {
    expect(await succeed([process.execPath, join('out', file)], project)).toContain(success);
  });

  test('under tsx, a program with explicit types runs', async () => {
    expect(await succeed([tsx, 'explicit.ts'], project)).toContain(success);
  });

  test('under tsx, a program without them is told at start-up what to add', async () => {
    const { ok, output } = await run([tsx, 'implicit.ts'], project, userEnv);
    expect(ok).toBe(false);
    expect(output).toMatch(/Checkout.*@Autowired\(|PaymentCheck.*@RabbitHandler\(/s);
  });

  test('the broker and the test kit load from CommonJS', async () => {
    const script = `[require('springhare/broker').Broker, require('springhare/testing').RabbitTest].map((it) => it.name).join()`;
    expect(await succeed([process.execPath, '--print', script], project)).toContain('Broker,RabbitTest');
  });

  test('the springhare command starts a broker, with its console', async () => {
    const management = await freePort();
    const ports = ['--port=0', `--management-port=${management}`, '--stomp-port=0', '--web-stomp-port=0'];
    const command = join(project, 'node_modules/.bin/springhare');
    const broker = new Tethered([command, 'broker', ...ports, `--data-dir=${join(folder, 'data')}`], userEnv);
    onTestFinished(() => broker.end('SIGKILL'));
    const connection = await connect((await broker.prints(/amqp:\/\/\S+:\d+/))[0]);
    expect(await (await connection.createChannel()).assertQueue('kept')).toMatchObject({ queue: 'kept' });
    await connection.close();
    expect(await (await fetch(`http://127.0.0.1:${management}/`)).text()).toContain('<script');
  });
});
