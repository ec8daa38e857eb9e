import { Broker } from 'springhare/broker';
import { describe, expect, it } from 'vitest';
import { Run } from '../../../test/contract/cli/cli.js';
import { bytes, milliseconds } from '../src/parsers.js';
import { firstFree } from '../src/ports.js';
import { addressOf, amqpUrlOf } from '../src/remote/address.js';

it('has help with examples, which keeps a password in the environment to itself', async () => {
  const help = await new Run(['get', '--help'], { env: { RABBITMQ_URL: 'amqp://ops:hunter2@host' } }).output();
  expect(help).toContain('Examples:\n  springhare get');
  expect(help).not.toContain('hunter2');
});

it.each([
  ['list', 'queues', '--pasword=hunter2'],
  ['list', 'amqp://ops:hunter2@host'],
])('exits with 2 when misused, without repeating a password', async (...args) => {
  const { status, stderr } = await new Run(args).finish();
  expect(status).toBe(2);
  expect(stderr).toMatch(/^error: /);
  expect(stderr).not.toContain('hunter2');
});

it.each([
  ['list', 'queues'],
  ['purge', 'q'],
])('fails to %s when the broker has stopped', async (...args) => {
  const broker = await Broker.start({ port: 0, managementPort: 0 });
  await broker.close();
  const run = await new Run([...args, '--url', broker.url, '--management-url', broker.managementUrl!]).finish();
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('ECONNREFUSED') });
});

it('exits with 2 for arguments that contradict each other', async () => {
  const run = await new Run(['broker', '--memory', '--port', '0', '--tls-key', 'key.pem']).finish();
  expect(run).toMatchObject({ status: 2, stderr: 'springhare: TLS needs both --tls-cert and --tls-key.\n' });
});

it('passes over ports that are in use', async () => {
  await using broker = await Broker.start({ port: 0, stompPort: 0 });
  const ports = [broker.port, broker.stompPort!];
  expect(await firstFree('127.0.0.1', ports)).toBe(0);
  await broker.close();
  expect(await firstFree('127.0.0.1', ports)).toBe(ports[0]);
});

describe('addresses', () => {
  it('does not guess at the HTTP API of a port with no room above it', () => {
    expect(() => addressOf({ url: 'amqp://host:60000' })).toThrow('Give --management-url');
    expect(amqpUrlOf({ url: 'amqp://host:60000', vhost: 'a/b' }).href).toBe('amqp://host:60000/a%2Fb');
  });

  it.each([
    ['amqp://host', 'http://host:15672', '/', 'guest:guest'],
    ['amqp://a%40b:p%2Fw@[::1]:5673/%2F', 'http://[::1]:15673', '/', 'a@b:p/w'],
    ['amqps://u:p@host/shop', 'https://host:15671', 'shop', 'u:p'],
  ])('finds the HTTP API from %s', (url, managementUrl, vhost, login) => {
    expect(addressOf({ url })).toMatchObject({ managementUrl, vhost, authorization: `Basic ${btoa(login)}` });
  });

  it.each(['host:5672', 'amqp://u:12/hunter2@host', 'amqp://u:hunter2%@host'])(
    'refuses %s without repeating it',
    (url) => {
      expect(() => addressOf({ url })).toThrow(/^--url \(RABBITMQ_URL\) must look like(?!.*hunter2)/);
    },
  );
});

it('reads sizes and times with their units', () => {
  expect([bytes('16MiB'), bytes('2 kb'), milliseconds('1.5s'), milliseconds('250')]).toEqual([
    2 ** 24,
    2048,
    1500,
    250,
  ]);
  expect(() => bytes('-1MB')).toThrow('Write it like');
  expect(() => milliseconds('soon')).toThrow('Write it like');
});
