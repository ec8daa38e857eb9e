import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { connect } from 'amqplib';
import { Broker } from 'springhare/broker';
import { expect, onTestFinished, test } from 'vitest';
import { useChromium } from './support/chromium.js';
import { logIn, textOf, textsOf } from './support/console.js';

const openWindow = useChromium();
const [cert, key] = ['cert', 'key'].map((name) => readFileSync(`packages/broker/test/amqp/fixtures/${name}.pem`));

test('shows a STOMP client and a TLS client for what they are', async () => {
  await using broker = await Broker.start({ port: 0, managementPort: 0, stompPort: 0, tls: { port: 0, cert, key } });
  const secure = await connect(broker.tlsUrl!, { ca: [cert], clientProperties: { connection_name: 'secure' } });
  secure.on('error', () => {});
  const stomp = connectSocket(broker.stompPort!, '127.0.0.1');
  onTestFinished(() => void stomp.destroy());
  stomp.write('CONNECT\naccept-version:1.2\nhost:/\nlogin:guest\npasscode:guest\n\n\0');
  await once(stomp, 'data');

  const page = await openWindow();
  await page.goto(`${broker.managementUrl}/#/connections?sort=protocol`);
  await logIn(page);
  await textsOf(page.locator('tbody tr')).toEqual([
    expect.stringMatching(/secureguest\/AMQP 0-9-1 over TLSrunning/),
    expect.stringMatching(/guest\/STOMP 1\.2running/),
  ]);
  await page.locator('tbody a').last().click();
  await textOf(page.locator('.facts')).toContain('ProtocolSTOMP 1.2Connected');
});

test('refuses guest from an address that is not loopback, and lets another user in', async () => {
  const own = Object.values(networkInterfaces())
    .flat()
    .find((address) => address?.family === 'IPv4' && !address.internal);
  if (!own) throw new Error('This test needs an IPv4 address of this machine that is not loopback.');
  const users = ['guest', 'ada'].map((name) => ({ name, password: name, tags: ['management'] }));
  const logger = { info() {}, warn() {}, error: console.error };
  await using broker = await Broker.start({
    host: own.address,
    port: 0,
    managementPort: 0,
    definitions: { users },
    logger,
  });
  await expect(connect(broker.url)).rejects.toThrow('ACCESS_REFUSED');

  const page = await openWindow();
  await page.goto(broker.managementUrl!);
  await logIn(page);
  await textOf(page.getByRole('alert')).toContain('may not log in from here');
  await logIn(page, 'ada', 'ada');
  await textOf(page.locator('h1')).toBe('Overview');
});
