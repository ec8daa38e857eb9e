import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadSettings } from '#boot';
import { load, yml } from './settings-support.js';
import { folderWith } from './support.js';

const JAVA_BLOCK = `
addresses: one:5672,two:5673
username: shop
password: 0123
virtual-host: /shop
requested-heartbeat: 20
connection-timeout: PT2S
publisher-confirm-type: correlated
template:
  reply-timeout: 10s
listener:
  simple:
    acknowledge-mode: MANUAL
    prefetch: "10"
    default-requeue-rejected: false
    retry:
      enabled: true
      max-attempts: 5
      initial-interval: 1.5s
  direct:
    prefetch: 99`;

const JAVA_OPTIONS = {
  addresses: ['one:5672', 'two:5673'],
  username: 'shop',
  password: '0123',
  virtualHost: '/shop',
  heartbeat: 20_000,
  connectionTimeout: 2000,
  template: { replyTimeout: 10_000 },
  listener: { ackMode: 'manual', prefetch: 10, retry: { maxAttempts: 5, initialInterval: 1500 } },
};

describe('keys', () => {
  it('reads a block from a Java service, and reports what has no effect', async () => {
    const { options, notices } = await load(yml(JAVA_BLOCK));
    expect(options).toEqual(JAVA_OPTIONS);
    expect(notices.toSorted()).toEqual([
      'In application.yml, spring.rabbitmq.listener.direct.prefetch has no effect: listener.type is simple.',
      expect.stringContaining('default-requeue-rejected has no effect'),
      expect.stringContaining('publisher-confirm-type has no effect: every send is confirmed'),
    ]);
  });

  it.each([
    [yml('virtual-host: v'), {}],
    [yml('virtualHost: v'), {}],
    [{ 'application.yaml': 'spring.rabbitmq.virtual_host: v' }, {}],
    [{ 'config/application.properties': 'Spring.RabbitMQ.Virtual-Host = v  ' }, {}],
    [{}, { SPRING_RABBITMQ_VIRTUAL_HOST: 'v' }],
    [{}, { SPRING_RABBITMQ_VIRTUALHOST: 'v' }],
  ])('takes relaxed spellings: %j %j', async (files, env) => {
    expect((await load(files, env)).options).toEqual({ virtualHost: 'v' });
  });

  it.each([
    [
      yml('pasword: x'),
      {},
      'In application.yml, spring.rabbitmq.pasword is not a setting. Did you mean spring.rabbitmq.password?',
    ],
    [yml('vhost: x'), {}, 'spring.rabbitmq.virtual-host?'],
    [yml('listener.simple.prefech: 1'), {}, 'spring.rabbitmq.listener.simple.prefetch?'],
    [{ 'application.properties': 'spring.rabitmq.host=x' }, {}, 'spring.rabbitmq.host?'],
    [
      {},
      { SPRING_RABBITMQ_HOTS: 'x' },
      'In the environment, SPRING_RABBITMQ_HOTS is not a setting. Did you mean SPRING_RABBITMQ_HOST?',
    ],
    [yml('port: high'), {}, 'In application.yml, spring.rabbitmq.port must be a whole number'],
    [yml('host: ${BROKER}'), {}, "In application.yml, spring.rabbitmq.host needs the setting 'BROKER'"],
    [yml('host: a\nhost: b'), {}, 'application.yml, line 4, is not valid YAML'],
    [yml('virtual-host: a\nvirtualHost: b'), {}, 'is set twice'],
    [yml('host:x'), {}, 'a space after each colon'],
    [yml('connections.audit.host: x'), {}, 'a connection that the application does not have'],
    [{ 'application.yml': Buffer.from('\ufeffa: b', 'utf16le') }, {}, 'application.yml is not UTF-8'],
    [{ 'application.yml': 'a: &a\n  b: *a' }, {}, 'application.yml'],
    [{}, { SPRING_PROFILES_ACTIVE: '../x' }, 'is no profile name'],
  ])('refuses %j %j', async (files, env, message) => {
    await expect(load(files, env)).rejects.toMatchObject({ message: expect.stringContaining(message) });
  });

  it.each([
    '*hunter2',
    '!hunter2',
    '{hunter2}',
    '"hunter2',
    '@hunter2',
    '|hunter2',
    '>hunter2',
    'hunter2: x',
    '"\\hunter2"',
  ])('refuses the password %s, which needs quotes, without showing it', async (password) => {
    const error = await load(yml(`password: ${password}`)).catch((error) => error);
    expect(error.code).toBe('INVALID_SETTING');
    expect(error.message).not.toContain('unter2');
  });

  it("reports the application's own keys under spring.rabbitmq, and still serves them", async () => {
    const { notices, get } = await load(yml('queue: orders\nlistener:'));
    expect(notices).toEqual([expect.stringContaining('spring.rabbitmq.queue has no effect')]);
    expect(get('spring.rabbitmq.queue')).toBe('orders');
  });

  it('warns when the only address stands outside spring.rabbitmq', async () => {
    const { notices } = await load({ 'application.yml': 'rabbitmq:\n  host: broker' });
    expect(notices).toEqual([expect.stringContaining('spring.rabbitmq.host')]);
  });

  it('turns retrying off, reads lists, and follows listener.type', async () => {
    const block =
      'addresses:\n  - a:1\n  - b:2\nlistener:\n  type: direct\n  direct:\n    consumers-per-queue: 4\n    retry: { enabled: false, max-attempts: 9 }';
    expect((await load(yml(block))).options).toEqual({
      addresses: ['a:1', 'b:2'],
      listener: { concurrency: 4, retry: { maxAttempts: 1 } },
    });
  });

  it('lets a stronger place turn retrying on again', async () => {
    const files = yml('listener.simple.retry: { enabled: false, max-attempts: 9 }');
    const { options } = await load(files, { SPRING_RABBITMQ_LISTENER_SIMPLE_RETRY_ENABLED: 'true' });
    expect(options).toEqual({ listener: { retry: { maxAttempts: 9 } } });
  });

  it('never connects in the clear where Spring would use an SSL bundle', async () => {
    const { options, notices } = await load(yml('ssl.bundle: rabbit'));
    expect(options).toEqual({ tls: true });
    expect(notices).toEqual([expect.stringContaining('the bundle is not read')]);
  });

  it("takes Spring's endless timeouts", async () => {
    const { options } = await load(yml('connection-timeout: 0\ntemplate.reply-timeout: -1'));
    expect(options).toEqual({ connectionTimeout: 24 * 86_400_000, template: { replyTimeout: 24 * 86_400_000 } });
  });

  it.each(['spring.host', 'spring.application.rabbitmq.host'])('warns of an address indented as %s', async (key) => {
    const { notices } = await load({ 'application.yml': `${key}: one` });
    expect(notices).toEqual([expect.stringMatching(`^${key} is set.*spring.rabbitmq.host`)]);
  });

  it.each([
    [yml('password: &secret'), 'starts with & needs quotes'],
    [yml('password: !!secret'), 'starts with ! needs quotes'],
    [{ 'application.properties': 'spring.rabbitmq.passwordsecret' }, 'has no = or :'],
    [{ 'application.properties': 'spring:\n  rabbitmq:\n    password: secret' }, 'holds YAML'],
  ])('does not silently lose the password in %j', async (files, cause) => {
    const { message } = await load(files).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('secret');
  });

  it('finds a file whose name has capitals', async () => {
    const { get } = await load({ 'Application.YML': 'a: 1', 'config/application.PROPERTIES': 'b=2' });
    expect([get('a'), get('b')]).toEqual(['1', '2']);
  });

  it('takes the directory as a URL, and profiles as text', async () => {
    const directory = pathToFileURL(folderWith({ 'application-eu.yml': 'region: eu' }));
    const { properties } = await loadSettings({ settings: { directory, profiles: 'prod, eu', env: {} } });
    expect(properties.lookup('region')).toBe('eu');
  });

  it('warns of a file that Spring would read', async () => {
    const { notices } = await load({}, { SPRING_CONFIG_ADDITIONAL_LOCATION: '/etc/shop/' });
    expect(notices).toEqual([expect.stringContaining('SPRING_CONFIG_ADDITIONAL_LOCATION has no effect')]);
  });

  it('reads PEM files for TLS', async () => {
    const { options } = await load({ ...yml('ssl:\n  enabled: true\n  ca: ca.pem'), 'ca.pem': 'PEM' });
    expect(options).toEqual({ tls: { ca: Buffer.from('PEM') } });
  });
});

describe('passwords', () => {
  it('may quote values in a properties file, with a warning that a password keeps its quotes', async () => {
    const text = 'spring.rabbitmq.port="1"\nspring.rabbitmq.password="p"';
    expect(await load({ 'application.properties': text })).toMatchObject({
      options: { port: 1, password: '"p"' },
      notices: [expect.stringContaining('password is in quotes')],
    });
  });

  it('keep any password as it is', async () => {
    const passwords = fc.oneof(fc.string(), fc.constantFrom('0123', '1e3', 'true', '0x1F', ' a ', '"a"'));
    const property = fc.asyncProperty(passwords, async (password) => {
      fc.pre(!password.includes('${'));
      const text = stringify({ spring: { rabbitmq: { password } } });
      expect((await load({ 'application.yml': text })).options.password).toBe(password);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe('precedence', () => {
  it('is code, then the environment, then files, option by option', async () => {
    const files = yml('host: file\nusername: file\npassword: ${UNSET}\nlistener.prefetch: 1\nlistener.concurrency: 2');
    const env = { SPRING_RABBITMQ_HOST: 'env', SPRING_RABBITMQ_PASSWORD: 'a${b}', RABBITMQ_URL: '' };
    const { options } = await load(files, env, {
      rabbitmq: { host: 'code', url: undefined, listener: { prefetch: 3 } },
    });
    expect(options).toEqual({
      host: 'code',
      username: 'file',
      password: 'a${b}',
      listener: { prefetch: 3, concurrency: 2 },
    });
  });

  it('takes the address as a whole from the strongest place that has one', async () => {
    const env = { RABBITMQ_URL: 'amqps://cloud/shop' };
    expect((await load(yml('addresses: a:1\nport: 5672'), env)).options).toEqual({ url: env.RABBITMQ_URL });
    expect((await load({}, env, { rabbitmq: { host: 'code' } })).options).toEqual({ host: 'code' });
  });

  it("lets a stronger login beat the one in a weaker place's URL", async () => {
    const { options } = await load(yml('url: amqp://dev:dev@host/dev'), { SPRING_RABBITMQ_PASSWORD: 'p@ss/%' });
    expect(options.url).toBe('amqp://dev:p%40ss%2F%25@host/dev');
  });

  it('layers the active profiles over the common files', async () => {
    const files = {
      'application.yml':
        'a: base\nb: base\nc: base\nd: base\nspring.profiles.active: dev\n' +
        '---\nspring.config.activate.on-profile: prod & !dev\nb: document\n' +
        '---\nspring.config.activate.on-profile: dev\nd: dev',
      'application.properties': 'a=properties',
      'application-prod.yml': 'c: prod',
      'application-eu.properties': 'c=eu',
    };
    const values = async (env) => ['a', 'b', 'c', 'd'].map((await load(files, env)).get);
    expect(await values({})).toEqual(['properties', 'base', 'base', 'dev']);
    expect(await values({ SPRING_PROFILES_ACTIVE: 'prod, eu' })).toEqual(['properties', 'document', 'eu', 'base']);
  });

  it('resolves placeholders from the environment, other keys and defaults', async () => {
    const files = {
      'application.yml': 'port: ${PORT:80}\nname: ${app.id}-${STAGE:dev}\napp: { id: shop }\nloop: ${loop}',
    };
    const { get } = await load(files, { APP_ID: 'cart' });
    expect([get('port'), get('name')]).toEqual(['80', 'cart-dev']);
    expect(() => get('loop')).toThrow(/needs the setting 'loop'/);
  });

  it('gives a named connection its own keys', async () => {
    const env = { SPRING_RABBITMQ_CONNECTIONS_AUDIT_LOG_USERNAME: 'auditor' };
    const { connections } = await load(yml('connections.audit-log.host: audit'), env, {
      connections: { 'audit-log': {} },
    });
    expect([...connections]).toEqual([['audit-log', { host: 'audit', username: 'auditor' }]]);
  });
});
