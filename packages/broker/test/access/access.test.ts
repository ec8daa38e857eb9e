import { describe, expect, test } from 'vitest';
import { Access, type PolicySettings } from '../../src/access/index.js';
import { open, scratchDirectory } from '../store/support.js';

const LOCAL = '127.0.0.1';
const everything = { configure: '.*', write: '.*', read: '.*' };

function policy(name: string, changes: Partial<PolicySettings> = {}): PolicySettings {
  return { vhost: '/', name, pattern: '^q', applyTo: 'all', priority: 0, definition: { 'max-length': 1 }, ...changes };
}

describe('users', () => {
  test.each([
    ['127.0.0.1', true],
    ['127.8.9.10', true],
    ['::1', true],
    ['::ffff:127.0.0.1', true],
    ['192.0.2.1', false],
    ['::ffff:192.0.2.1', false],
    ['2001:db8::1', false],
    ['', false],
  ])('guest from %j is let in: %s; another user always is', (address, allowed) => {
    const access = new Access();
    access.users.put({ name: 'app', password: 'secret', tags: [] });
    expect(access.authenticate('guest', 'guest', address)).toBe(allowed);
    expect(access.authenticate('app', 'secret', address)).toBe(true);
  });

  test.each(['sha256', 'SHA512', 'rabbit_password_hashing_md5'])('keeps only a salted %s hash', (hashingAlgorithm) => {
    const access = new Access();
    for (const name of ['a', 'b']) access.users.put({ name, password: 'pässword', hashingAlgorithm, tags: [] });
    const [a, b] = ['a', 'b'].map((name) => access.users.get(name)!.settings);
    expect(JSON.stringify(a)).not.toContain('pässword');
    expect(a!.passwordHash).not.toBe(b!.passwordHash);
    expect(['pässword', 'password', ''].map((each) => access.authenticate('a', each, LOCAL))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('nobody logs in without a password, or under an unknown name', () => {
    const access = new Access();
    access.users.put({ name: 'none', tags: [] });
    access.users.put({ name: 'blank', password: '', tags: [] });
    for (const name of ['none', 'blank', 'unknown']) expect(access.authenticate(name, '', LOCAL)).toBe(false);
  });

  test.each([
    [{ passwordHash: 'not base64!' }, /not base64/],
    [{ passwordHash: Buffer.alloc(68).toString('base64') }, /68 bytes.*sha256.*check hashing_algorithm/],
    [{ password: 'a', hashingAlgorithm: 'bcrypt' }, /'bcrypt' is not one of/],
    [{ password: 'a', passwordHash: 'AAAA' }, /not both/],
  ])('refuses %j', (settings, message) => {
    expect(() => new Access().users.put({ name: 'a', tags: [], ...settings })).toThrow(message);
  });

  test('a new user does not inherit the permissions of a deleted namesake', () => {
    const access = new Access();
    const changes: unknown[] = [];
    access.onChange((change) => changes.push(change));
    access.users.delete('guest');
    access.users.put({ name: 'guest', password: 'guest', tags: [] });
    expect(access.mayEnter('guest', '/')).toBe(false);
    expect(changes).toContainEqual({ kind: 'user-deleted', user: 'guest' });
  });
});

describe('permissions', () => {
  function mayConfigure(configure: string, name: string) {
    const access = new Access();
    access.permissions.put({ user: 'guest', vhost: '/', ...everything, configure });
    return access.may('guest', '/', 'configure', name);
  }

  test.each([
    ['', 'a', false],
    ['b', 'abc', true],
    ['b', 'ABC', false],
    ['(?i)^abc$', 'ABC', true],
    ['^abc$', 'abc\n', true],
    ['\\Aabc\\z', 'abc', true],
    ['\\Aabc\\z', 'abc\n', false],
    ['^.$', 'é', false],
    ['^..$', 'é', true],
    ['^é$', 'é', true],
    ['^a.b$', 'a\rb', true],
    ['^[[:alpha:].]+$', 'a.b', true],
    ['^[[:alpha:].]+$', 'a1', false],
    ['^[]$]+$', ']$', true],
    ['^\\Qa.b\\E$', 'a.b', true],
    ['^\\Qa.b\\E$', 'axb', false],
    ['^a\\.b\\$\\d$', 'a.b$1', true],
    ['^(?!amq\\.).*', 'amq.topic', false],
  ])('%j on %j is %s, as in PCRE', (pattern, name, expected) => {
    expect(mayConfigure(pattern, name)).toBe(expected);
  });

  test('gives up on a match that would take exponential time', () => {
    expect(mayConfigure('^([a-z]+\\.?)+$', 'orders.placed.northamerica.wholesale.priority.v2')).toBe(false);
    expect(mayConfigure('^([a-z]+\\.?)+$', 'orders.placed.northamerica.wholesale.priority')).toBe(true);
  });

  test.each(['(', '*', '\\h', '[\\pL]', '\\x{41}', '[[:graph:]]', 'a++', '(?x)a'])('refuses %j', (pattern) => {
    expect(() => mayConfigure(pattern, 'a')).toThrow(`'${pattern}' is not a supported regular expression`);
  });

  test('a topic permission fills in the user and the vhost as plain text', () => {
    const access = new Access();
    access.topicPermissions.put({ user: 'a.b', vhost: 'v', exchange: 'x', write: '^{vhost}/{username}$', read: '' });
    expect(['v/a.b', 'v/axb'].map(access.topicRule('a.b', 'v', 'write', 'x')!)).toEqual([true, false]);
    expect(access.topicRule('a.b', 'v', 'write', 'other')).toBeUndefined();
  });
});

describe('policies', () => {
  test('the highest priority among those that match applies', () => {
    const access = new Access();
    access.policies.put(policy('b'));
    access.policies.put(policy('a'));
    access.policies.put(policy('other name', { priority: 9, pattern: '^x' }));
    access.policies.put(policy('other vhost', { priority: 9, vhost: 'v' }));
    access.policies.put(policy('exchanges', { priority: 2, applyTo: 'exchanges' }));
    access.policies.put(policy('quorum key', { priority: 1, definition: { 'delivery-limit': 1 } }));
    const winners = () =>
      (['classic', 'quorum', 'exchange'] as const).map((of) => access.policyFor('/', of, 'q')?.name);
    expect(winners()).toEqual(['a', 'quorum key', 'exchanges']);
    access.policies.delete('/', 'a');
    expect(winners()).toEqual(['b', 'quorum key', 'exchanges']);
    access.forgetVhost('/');
    expect(winners()).toEqual([undefined, undefined, undefined]);
  });

  test.each<[Partial<PolicySettings>, string]>([
    [{ definition: {} }, 'no policy provided'],
    [{ definition: { 'message-ttl': -1 } }, '-1 is not a valid message TTL'],
    [{ definition: { overflow: 'drop' } }, '"drop" is not a valid overflow value'],
    [{ definition: { 'max-lenght': 1 } }, "'max-lenght' is not among the recognised policy settings"],
    [{ applyTo: 'bindings' }, "apply-to 'bindings' unrecognised"],
  ])('refuses %j', (changes, message) => {
    expect(() => new Access().policies.put(policy('p', changes))).toThrow(message);
  });
});

test('users, permissions and policies survive a restart, and a deleted guest stays deleted', async () => {
  const directory = scratchDirectory();
  const store = await open(directory);
  const before = new Access(store);
  before.users.put({ name: 'app', password: 'old', tags: [] });
  before.users.put({ name: 'app', password: 'new', tags: ['monitoring'] });
  before.permissions.put({ user: 'app', vhost: '/', ...everything, write: '^a' });
  before.topicPermissions.put({ user: 'app', vhost: '/', exchange: 'x', write: 'w', read: 'r' });
  before.policies.put(policy('p'));
  before.users.delete('guest');
  await store.close();

  const after = new Access(await open(directory));
  const contents = (access: Access) =>
    [access.users, access.permissions, access.topicPermissions, access.policies].map((map) =>
      map.list().map(({ settings }) => settings),
    );
  expect(contents(after)).toEqual(contents(before));
  expect(after.authenticate('app', 'new', LOCAL)).toBe(true);
  expect(after.users.get('guest')).toBeUndefined();
});
