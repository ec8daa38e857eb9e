import { expect, test } from 'vitest';
import { addressesOf } from '../src/connection/address.js';
import { resolveClientOptions } from '../src/options/resolve.js';

const SECURE = 'amqps://shop:pw@a:6000/shop';

test.each([
  [SECURE, 'b', {}, 'TLS shop:pw@b:5671 shop'],
  [SECURE, 'b:7000', {}, 'TLS shop:pw@b:7000 shop'],
  [SECURE, 'b', { port: 7000 }, 'TLS shop:pw@b:7000 shop'],
  [SECURE, 'amqps://b/%2F', {}, 'TLS shop:pw@b:5671 /'],
  [SECURE, 'amqp://b', {}, 'TLS shop:pw@b:5671 shop'],
  [SECURE, 'amqp://shop@b', {}, 'TLS shop:pw@b:5671 shop'],
  [SECURE, 'amqp://me:mine@b', {}, 'plain me:mine@b:5672 shop'],
  [SECURE, 'me:mine@b', {}, 'TLS me:mine@b:5671 shop'],
  [SECURE, 'me@b', {}, 'TLS me:guest@b:5671 shop'],
  [SECURE, 'b', { username: 'u', password: 'p', virtualHost: 'v' }, 'TLS u:p@b:5671 v'],
  [SECURE, 'b', { username: 'u' }, 'TLS u:guest@b:5671 shop'],
  ['amqps://shop@a', 'b', { password: 'p' }, 'TLS shop:p@b:5671 /'],
  ['amqps://a', 'amqp://b', { username: 'u', password: 'p' }, 'plain u:p@b:5672 /'],
  ['amqps://shop:guest@a', 'amqp://b', {}, 'TLS shop:guest@b:5671 /'],
  ['amqps://a', 'amqp://b', {}, 'plain guest:guest@b:5672 /'],
  ['amqp://shop:pw@a/shop', 'b', {}, 'plain shop:pw@b:5672 shop'],
  ['amqp://shop:pw@a/shop', 'amqps://b', {}, 'TLS shop:pw@b:5671 shop'],
])('after %s, %s with the options %o means %s', (first, later, options, meaning) => {
  const all = addressesOf(resolveClientOptions({ addresses: [first, 'amqp://x:y@between/z', later], ...options }));
  const { tls, username, password, label, virtualHost } = all[2];
  expect(`${tls ? 'TLS' : 'plain'} ${username}:${password}@${label} ${virtualHost}`).toBe(meaning);
});
