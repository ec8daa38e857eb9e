import fc from 'fast-check';
import { InvalidSettingError, Value } from 'springhare';
import { describe, expect, it } from 'vitest';
import { profilesMatch } from '../src/settings/profile-expression.js';
import { containing, load, props, refusal, yml } from './settings-support.js';
import { recordingLogger, run } from './support.js';

const under = (prefix: string, keys: string) => keys.split(/\s+/).map((key) => prefix + key);

const RETRY = `retry.enabled=true retry.max-attempts=2 retry.max-retries=4 retry.initial-interval=7 retry.multiplier=3
  retry.max-interval=9`;
const CONTAINER = `${RETRY} retry.stateless=true auto-startup=false acknowledge-mode=none prefetch=5
  default-requeue-rejected=true idle-event-interval=1`;
const NEWER_CONTAINER = `${CONTAINER} missing-queues-fatal=true de-batching-enabled=true force-stop=true
  observation-enabled=true`;

/** Every key of Spring Boot 1 to 4.1 but `listener.type`. */
const SPRING_LINES = [
  ...under(
    '',
    `host=a port=1 username=u password=p virtual-host=v addresses=a:1 address-shuffle-mode=random dynamic=false
    requested-heartbeat=5 requested-channel-max=1 publisher-confirms=true publisher-returns=true
    publisher-confirm-type=simple connection-timeout=1 channel-rpc-timeout=1 max-inbound-message-body-size=1MB`,
  ),
  ...under('ssl.', 'enabled=true bundle=b algorithm=TLS validate-server-certificate=true verify-hostname=true'),
  ...['key', 'trust'].flatMap((store) => under(`ssl.${store}-store`, '=a -type=a -password=a -algorithm=a')),
  ...under('cache.', 'channel.size=1 channel.checkout-timeout=1 connection.mode=channel connection.size=1'),
  ...under('listener.', `${CONTAINER} concurrency=2 max-concurrency=3 transaction-size=1`),
  ...under(
    'listener.simple.',
    `${NEWER_CONTAINER} concurrency=2 max-concurrency=3 transaction-size=1 batch-size=1 consumer-batch-enabled=true`,
  ),
  ...under('listener.direct.', `${NEWER_CONTAINER} consumers-per-queue=2`),
  ...under('listener.stream.', 'native-listener=true auto-startup=true observation-enabled=true'),
  ...under(
    'template.',
    `${RETRY} mandatory=false receive-timeout=1 reply-timeout=1 exchange=e routing-key=k queue=q
    default-receive-queue=q observation-enabled=true allowed-list-patterns[0]=a.*`,
  ),
  ...under('stream.', 'host=a port=1 username=u password=p virtual-host=v name=n ssl.enabled=true ssl.bundle=b'),
];

describe("Spring Boot's keys", () => {
  it('each set an option, or say why not', async () => {
    const unexplained = [];
    // Retrying is on by default.
    for (const line of SPRING_LINES.filter((each) => !/^listener.*retry.enabled/.test(each))) {
      const [key, value] = line.split('=');
      const { options, notices } = await load({}, {}, { properties: { [`spring.rabbitmq.${key}`]: value } });
      const isSet = Object.values(options).some((option) => option !== undefined);
      if (/no such option|not a setting/.test(notices.join()) || !(isSet || notices.length)) unexplained.push(line);
    }
    expect(unexplained).toEqual([]);
  });

  it('start all together, and as variables', async () => {
    const env = SPRING_LINES.filter((line) => !line.includes('[')).map((line) => {
      const [key, value] = line.split('=');
      return [`SPRING_RABBITMQ_${key.replaceAll('-', '').replaceAll('.', '_').toUpperCase()}`, value];
    });
    const { options } = await load(props(...SPRING_LINES));
    expect(options).toMatchObject({ addresses: ['a:1'], tls: true, listener: { prefetch: 5 } });
    expect((await load({}, Object.fromEntries(env))).options).toEqual(options);
  });

  it('are read as version 1 wrote them', async () => {
    const lines = under('listener.', 'concurrency=2 max-concurrency=4 acknowledge-mode=MANUAL retry.enabled=false');
    expect(await load(props(...lines))).toMatchObject({
      options: { listener: { concurrency: 2, ackMode: 'manual', retry: { maxAttempts: 1 } } },
      notices: containing('listener.max-concurrency has no effect: concurrency is fixed'),
    });
  });

  it.each([
    ['connection-timeout=PT0S', { connectionTimeout: 24 * 86_400_000 }],
    ['connection-timeout=60_000', { connectionTimeout: 60_000 }],
    ['connection-timeout=2000000us', { connectionTimeout: 2000 }],
    ['template.reply-timeout=-PT1S', { template: { replyTimeout: 24 * 86_400_000 } }],
    ['requested-heartbeat=PT1M', { heartbeat: 60_000 }],
    ['virtual-host=${VH:#{null}}', {}],
    ['password=${PW:#{null}}', {}],
    ['username=“shop”', { username: 'shop' }],
  ])('take %s', async (line, expected) => {
    const { options, notices } = await load(props(line));
    expect({ options, notices }).toEqual({ options: expected, notices: [] });
  });

  it.each([
    ['template.reply-timeout=0', { template: { replyTimeout: 1 } }],
    ['listener.simple.prefetch=0', {}],
    ['listener.simple.prefetch=100000', { listener: { prefetch: 65_535 } }],
    ['listener.simple.retry.max-attempts=0', { listener: { retry: { maxAttempts: 1 } } }],
    ['listener.simple.retry.multiplier=0.5', { listener: { retry: { multiplier: 1 } } }],
    ['listener.simple.retry.max-interval=30d', { listener: { retry: { maxInterval: 24 * 86_400_000 } } }],
    ['listener.retry.max-retries=9223372036854775807', { listener: { retry: { maxAttempts: 2 ** 53 - 1 } } }],
    ['listener.type=stream', {}],
    ['requested-heartbeat=100000', { heartbeat: 65_535_000 }],
    ['heartbeat=2d', { heartbeat: 65_535_000 }],
  ])('take %s with a warning', async (line, expected) => {
    const { options, notices } = await load(props(line));
    expect(options).toEqual(expected);
    expect(notices).toEqual(containing(line.split('=')[0]));
  });

  it.each([
    ['listener.type=drect', 'must be one of simple, direct'],
    ['password=ENC(abc=)', 'is encrypted'],
    ['username={cipher}abc', 'is encrypted'],
    ['port=PT1S', 'must be a whole number'],
  ])('refuse %s', async (line, cause) => {
    expect(await refusal(props(line))).toContain(cause);
  });

  it.each(['ab${c:d}e', '@a.b@c'])('take %s as it is from SPRING_APPLICATION_JSON', async (password) => {
    const env = { SPRING_APPLICATION_JSON: JSON.stringify({ 'spring.rabbitmq.password': password }) };
    expect((await load({}, env)).options).toEqual({ password });
  });

  it('are named when they are indented under another block', async () => {
    const text = 'spring:\n  datasource.rabbitmq: { username: u, password: p }\n  zipkin.rabbitmq.queue: q';
    const { notices } = await load({ 'application.yml': text });
    expect(notices).toEqual(containing('spring.datasource.rabbitmq has no effect'));
  });

  it('come as the items of a list, or as JSON, from the environment', async () => {
    const env = {
      SPRING_RABBITMQ_ADDRESSES_1_: 'b',
      SPRING_RABBITMQ_ADDRESSES_0: 'a',
      SPRING_RABBITMQ_USERNAME: 'variable',
      SPRING_RABBITMQ_VIRTUAL_HOST: 'v',
      SPRING_APPLICATION_JSON:
        '{"spring.rabbitmq": {"username": "j\\"1", "password": 12345678901234567890, "virtual-host": null}}',
    };
    expect((await load({}, env)).options).toEqual({
      addresses: ['a', 'b'],
      username: 'j"1',
      password: '12345678901234567890',
      virtualHost: 'v',
    });
    expect(await refusal({}, { SPRING_APPLICATION_JSON: '{"password": xyzzy}' })).not.toContain('xyzzy');
  });
});

describe("the application's own keys", () => {
  it.each(['test=1', 'host2=b', 'connection.size=1', 'connection-string=a', 'publisher-confirm=true'])(
    'get only a warning: %s',
    async (line) => {
      expect((await load(props(line))).notices).toEqual(containing('has no effect'));
    },
  );

  it('get only a warning beside the key that they resemble', async () => {
    const { options, notices } = await load(props('host=a', 'uri=b', 'username=u', 'user=v'));
    expect(options).toEqual({ host: 'a', username: 'u' });
    expect(notices).toEqual(containing('uri has no effect', 'user has no effect'));
  });

  it('are no slip if a placeholder names them', async () => {
    const files = yml('virtual-host: ${SPRING_RABBITMQ_VHOST:/}\nhost: ${spring.rabbit.host}');
    expect(await load(files, { SPRING_RABBITMQ_VHOST: 'v', SPRING_RABBIT_HOST: 'a' })).toMatchObject({
      options: { virtualHost: 'v', host: 'a' },
      notices: [],
    });
  });

  it('do not stop the start if @Value reads them', async () => {
    class Orders {
      @Value('${spring.rabbitmq.uri}/${spring.rabbitmq.queue}') target!: string;
    }
    const lines: string[] = [];
    const properties = { 'spring.rabbitmq': { uri: 'u', queue: 'q' } };
    const app = await run([Orders], { logger: recordingLogger(lines) }, { properties });
    expect(app.get(Orders).target).toBe('u/q');
    expect(lines.filter((line) => line.startsWith('warn'))).toEqual(containing('uri reaches only @Value'));
  });

  it('may differ only in a dash, if the placeholder spells one exactly', async () => {
    const { get } = await load({ 'application.yml': 'queues: { order-1: a, order1: b }' });
    expect(['queues.order-1', 'queues.order1'].map(get)).toEqual(['a', 'b']);
    expect(() => get('queues.order_1')).toThrow('is set twice');
  });

  it.each([
    ['uuid', /^[\da-f-]{36}$/],
    ['value', /^[\da-f]{32}$/],
    ['int', /^-?\d{1,10}$/],
    ['long', /^-?\d{1,19}$/],
    ['int(1)', /^0$/],
    ['int[-3,-1]', /^-[23]$/],
    ['long(9007199254740993,9007199254740994)', /^9007199254740993$/],
    ['int(0):none', /^none$/],
  ])('may be random.%s, and keep their value', async (form, pattern) => {
    const { get } = await load({ 'application.properties': `id=\${random.${form}}` });
    expect(get('id')).toMatch(pattern);
    expect(get('id')).toBe(get('id'));
  });

  it('are a slip where only a weaker place has the right key', async () => {
    expect(await refusal(yml('password: dev'), { SPRING_RABBITMQ_PASWORD: 'prod' })).toContain('Did you mean');
  });

  it('fail the start with an InvalidSettingError if @Value misses one', async () => {
    class Orders {
      @Value('${orders.queue}') queue!: string;
    }
    await expect(run([Orders])).rejects.toBeInstanceOf(InvalidSettingError);
  });
});

describe('a setting that loses', () => {
  it.each([
    [['addresses=a:1', 'host=b'], { addresses: ['a:1'] }, 'host has no effect: spring.rabbitmq.addresses takes'],
    [['url=amqp://a', 'addresses=b'], { url: 'amqp://a' }, 'addresses has no effect: spring.rabbitmq.url takes'],
    [['addresses=a:1', 'port=2'], { addresses: ['a:1'] }, 'port has no effect: spring.rabbitmq.addresses has its own'],
    [['url=amqp://a/x', 'virtual-host=y'], { url: 'amqp://a/x' }, 'virtual-host has no effect'],
    [['virtual.host=x', 'virtual-host=y'], { virtualHost: 'y' }, 'virtual.host has no effect'],
    [['listener.prefetch=1', 'listener.simple.prefetch=2'], { listener: { prefetch: 2 } }, 'listener.prefetch has no'],
    [['listener.retry.enabled=false', 'listener.simple.retry.enabled=true'], {}, 'listener.retry.enabled has no'],
    [['ssl.enabled=false', 'ssl.bundle=b'], { tls: true }, 'ssl.enabled has no effect'],
  ])('to another in its file is named: %j', async (lines, expected, notice) => {
    const { options, notices } = await load(props(...lines));
    expect(options).toMatchObject(expected);
    expect(notices).toContainEqual(expect.stringContaining(notice));
  });

  const files = yml('host: ${RABBITMQ_URL:localhost}\nport: ${RABBITMQ_PORT:5672}');

  it.each([
    [{ RABBITMQ_URL: 'broker' }, { url: 'broker', port: 5999 }],
    [{ SPRING_RABBITMQ_ADDRESSES: 'a,b:1' }, { addresses: ['a', 'b:1'], port: 5999 }],
    [{ RABBITMQ_URL: 'broker:1' }, { url: 'broker:1' }],
  ])('is not the port, unless a stronger address has one: %j', async (env, expected) => {
    const { options, notices } = await load(files, { ...env, RABBITMQ_PORT: '5999' });
    expect({ options, notices }).toEqual({ options: expected, notices: [] });
  });

  it("to a URL's default port is named", async () => {
    const { options, notices } = await load(files, { RABBITMQ_URL: 'amqps://cloud', RABBITMQ_PORT: '5999' });
    expect(options).toEqual({ url: 'amqps://cloud' });
    expect(notices).toEqual(containing('port has no effect'));
  });

  it('is never the stronger one, against an address without a scheme', async () => {
    const env = { SPRING_RABBITMQ_PORT: '2', SPRING_RABBITMQ_PASSWORD: 'new' };
    expect((await load(yml('host: a:1'), env)).options.host).toBe('a:2');
    expect((await load(yml('addresses: u:old@a:1/v,b'), env)).options.addresses).toEqual(['u:new@a:2/v', 'b']);
  });
});

describe('documents and profiles', () => {
  it("need no value for Maven's choice of a profile, unless something depends on it", async () => {
    const common = { 'application.yml': 'spring.profiles.active: @profileActive@\na: common' };
    const files = { ...common, 'application-dev.yml': 'a: dev' };
    expect((await load(common)).get('a')).toBe('common');
    expect(await refusal(files)).toContain("spring.profiles.active is an @token@ for Maven's filtering");
    expect((await load(files, { SPRING_PROFILES_ACTIVE: 'dev' })).get('a')).toBe('dev');
  });

  it('follow what a profile includes, and name what it cannot do', async () => {
    const files = {
      'application.yml': 'spring.profiles.active: dev, last\n---\nspring.profiles: dev\nspring.profiles.include: db',
      'application-dev.yml': 'spring.profiles.include: mq\nspring.profiles.active: other\na: dev',
      'application-mq.yml': 'spring.profiles.include: dev\na: mq\nb: mq',
      'application-last.yml': 'b: last',
      'application-db.yml': 'c: db',
    };
    const { get, notices } = await load(files);
    expect(['a', 'b', 'c'].map(get)).toEqual(['mq', 'last', 'db']);
    expect(notices).toEqual(containing('In application-dev.yml, spring.profiles.active has no effect'));
  });

  it('count only on their cloud platform', async () => {
    const files = {
      'application.yml': 'a: anywhere\n---\nspring.config.activate.on-cloud-platform: kubernetes\na: pod',
    };
    expect((await load(files)).get('a')).toBe('anywhere');
    expect((await load(files, { KUBERNETES_SERVICE_HOST: 'k' })).get('a')).toBe('pod');
    expect((await load(files, { SPRING_MAIN_CLOUD_PLATFORM: 'KUBERNETES' })).get('a')).toBe('pod');
  });

  it('take the platform from a file too, and name one that is unknown', async () => {
    const on = (chosen: string, wanted: string) =>
      load({
        'application.yml': `spring.main.cloud-platform: ${chosen}\n---\nspring.config.activate.on-cloud-platform: ${wanted}\na: 1`,
      });
    expect((await on('cloud_foundry', 'cloud-foundry')).get('a')).toBe('1');
    expect((await on('kubernetes', 'k8s')).notices).toEqual(containing('so its document does not count'));
    expect((await on('k8s', 'kubernetes')).notices).toEqual(containing('main.cloud-platform names no known platform'));
  });

  it('leave the default profile off beside an included one', async () => {
    const files = { 'application.yml': 'spring.profiles.default: dev', 'application-dev.yml': 'a: dev' };
    expect((await load(files)).get('a')).toBe('dev');
    expect((await load(files, { SPRING_PROFILES_INCLUDE: 'prod' })).get('a')).toBeUndefined();
  });

  it.each(['activate.on-profiles', 'active.on-profile', 'on-profile'])('name the condition %s', async (key) => {
    const { notices } = await load({ 'application.yml': `spring.config.${key}: prod` });
    expect(notices).toEqual(containing(`${key} is not a setting, so it does not limit its document`));
  });

  it('take any expression, with & binding tighter than |', () => {
    const { expression } = fc.letrec<{ expression: [string, boolean] }>((tie) => ({
      expression: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom<[string, boolean]>(['on', true], [' off ', false]),
        tie('expression').map(([text, holds]): [string, boolean] => [`!${text}`, !holds]),
        fc
          .tuple(tie('expression'), tie('expression'), tie('expression'))
          .map(([a, b, c]): [string, boolean] => [`(${a[0]} | ${b[0]}&${c[0]})`, a[1] || (b[1] && c[1])]),
      ),
    }));
    const property = fc.property(expression, ([text, holds]) => {
      expect(profilesMatch(text, ['on'])).toBe(holds);
    });
    fc.assert(property, { seed: 1 });
  });

  it.each(['(a', 'a)', 'a &', '!', '('.repeat(1e4)])('refuse a malformed expression (%#)', async (expression) => {
    const files = { 'application.yml': `spring.config.activate.on-profile: '${expression}'` };
    expect(await refusal(files)).toContain('on-profile must be a profile, or an expression');
  });
});
