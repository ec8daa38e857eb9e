import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { containing, load, props, refusal, yml } from './settings-support.js';

const YAML = `# The broker
spring:
  rabbitmq:
    addresses:
      - one:5672
      - two:5673
    username: shop
    password: 0123
    listener:
      simple:
        prefetch: 10
orders:
  queue: unpaid
`;

const PROPERTIES = `# The broker
spring.rabbitmq.addresses=one:5672,\\
  two:5673
spring.rabbitmq.username=shop
spring.rabbitmq.password=0123
spring.rabbitmq.listener.simple.prefetch=10
orders.queue=unpaid
`;

type Habit = (text: string) => string;

const HABITS: Record<string, Habit> = {
  'keys in capitals': (text) => text.replace(/^ *[a-z.]+(?==|:\s)/gm, (key) => key.toUpperCase()),
  'quoted numbers': (text) => text.replace(/\b10$/m, '"10"'),
  'a space before each separator': (text) => text.replace(/(=|:\s)/g, ' $1'),
  'a no-break space after each key': (text) => text.replace(/(=|:\s)/g, '\u00a0$1'),
  'a no-break space before each value': (text) => text.replace(/: /g, ':\u00a0').replace(/=/g, '=\u00a0'),
  'a tab before each value': (text) => text.replace(/: /g, ':\t').replace(/=/g, '=\t'),
  'a wider indent': (text) => text.replace(/^ +/gm, '$&$&'),
  'no-break spaces as the indent': (text) => text.replace(/^ +/gm, (indent) => '\u00a0'.repeat(indent.length)),
  'zero-width spaces before the keys': (text) => text.replace(/^ *(?=[a-z])/gm, '$&\u200b'),
  'spaces at the ends of lines': (text) => text.replaceAll('\n', ' \t \n'),
  'no-break spaces at the ends of lines': (text) => text.replaceAll('\n', '\u00a0\n'),
  'blank lines': (text) => text.replace(/(?<!\\\s*)\n/g, '\n\n \t\n'),
  'no last line end': (text) => text.trimEnd(),
  'Windows line ends': (text) => text.replaceAll('\n', '\r\n'),
  'old Mac line ends': (text) => text.replace(/\r?\n/g, '\r'),
  'a byte-order mark': (text) => `\ufeff${text}`,
  'two byte-order marks': (text) => `\ufeff\ufeff${text}`,
};

/** Text in which each character stands for one byte. */
const bytes = (text: string) => Buffer.from(text, 'latin1');

describe.each([
  ['application.yml', YAML],
  ['application.properties', PROPERTIES],
])('%s', (name, clean) => {
  async function expectTheSame(content: string | Buffer) {
    const { options, notices, get } = await load({ [name]: content });
    const others = notices.filter((notice) => !notice.includes('space beside the password'));
    expect({ options, notices: others, queue: get('orders.queue') }).toEqual({
      options: { addresses: ['one:5672', 'two:5673'], username: 'shop', password: '0123', listener: { prefetch: 10 } },
      notices: [],
      queue: 'unpaid',
    });
  }

  it.each(Object.keys(HABITS))('means the same with %s', (habit) => expectTheSame(HABITS[habit](clean)));

  it('means the same with any of those habits together', async () => {
    const together = fc.asyncProperty(fc.subarray(Object.keys(HABITS)), (habits) =>
      expectTheSame(habits.reduce((text, habit) => HABITS[habit](text), clean)),
    );
    await fc.assert(together, { seed: 1, numRuns: 60 });
  });

  it.each([
    ['GBK', '\xb6\xd3\xc1\xd0'],
    ['Latin-1', 'Z\xfcrich'],
    ['Shift JIS that ends in the byte of a backslash', '\x95\x5c'],
  ])('means the same with comments in %s', (_, comment) =>
    expectTheSame(bytes(clean.replace('The broker', comment).replace(/^orders/m, `# ${comment}\n$&`))),
  );

  it('refuses a damaged value only when it is needed', async () => {
    const { get } = await load({ [name]: bytes(clean.replace('unpaid', 'f\xe4llig')) });
    expect(() => get('orders.queue')).toThrow(`In ${name}, orders.queue has bytes that are not UTF-8`);
    const files = { [name]: bytes(clean.replace('0123', 'geh\xe4im')) };
    expect(await refusal(files)).toContain('spring.rabbitmq.password has bytes that are not UTF-8');
    expect((await load(files, { SPRING_RABBITMQ_PASSWORD: 'p' })).options.password).toBe('p');
  });

  it.each(['ï»¿', '\\ufeff'])('names the damaged byte-order mark %s before a key', async (mark) => {
    const { notices } = await load({ [name]: clean.replace('# The broker\n', mark) });
    expect(notices).toContainEqual(expect.stringContaining('starts with a damaged byte-order mark'));
  });

  it.each(['\u00a00123', '0123\u3000', '0123\u200b'])('says so when it trims the password %j', async (password) => {
    expect(await load({ [name]: clean.replace('0123', password) })).toMatchObject({
      options: { password: '0123' },
      notices: containing('space beside the password is dropped'),
    });
  });

  it.each(['abc\u00ad#def', 'abc\u00a0#def'])('keeps all of the password %j', async (password) => {
    expect((await load({ [name]: clean.replace('0123', password) })).options.password).toBe(password);
  });

  it('names a damaged key', async () => {
    const { notices } = await load({ [name]: bytes(clean.replace('queue', 'queue\xa0')) });
    expect(notices).toEqual(containing('has bytes in its key that are not UTF-8'));
  });

  it("refuses one of Maven's tokens only when it is needed", async () => {
    const { get, properties } = await load({ [name]: clean.replace('unpaid', '@project.artifactId@') });
    expect(() => get('orders.queue')).toThrow("orders.queue is an @token@ for Maven's filtering");
    expect(properties.lookupIfUsable('orders.queue')).toBeUndefined();
    expect(await refusal({ [name]: clean.replace('shop', '@rabbitUser@') })).toContain("Maven's filtering");
    expect(await refusal({ [name]: clean.replace('0123', '@mq.password@') })).toContain("Maven's filtering");
    expect(await load({ [name]: clean.replace('0123', '@dmin@') })).toMatchObject({
      options: { password: '@dmin@' },
      notices: containing("Maven's filtering"),
    });
  });
});

describe('YAML', () => {
  it('may have document marks, a directive, anchors and merges', async () => {
    const text = '%YAML 1.1\n---\nbase: &base\n  password: 010\nspring.rabbitmq:\n  <<: *base\n  port: 1\n...\n---\n';
    expect((await load({ 'application.yml': text })).options).toEqual({ password: '010', port: 1 });
  });

  it.each([
    ['"x\u00a0\n    \u3000y\u00a0\n    z"\u00a0', 'x\u00a0 \u3000y\u00a0 z'],
    ['"x\n  y\n\nz: w" # c', 'x y\nz: w'],
    ["'it''s\n  y'", "it's y"],
    ['[\n  x, # ]\n  "y]",\nz\n  ]', ['x', 'y]', 'z']],
    ['"x"#c', 'x'],
    ['[x]#c', ['x']],
  ])('takes the value %j, as Spring does', async (written, value) => {
    const { get } = await load({ 'application.yml': `a:\n  b: ${written}\n  c: |\n    d: "\n    "\ne: 1` });
    expect(['a.b', 'a.c', 'e'].map(get)).toEqual([value, 'd: "\n"\n', '1']);
  });

  it.each(['@a@-@b@', '@a@ x'])('refuses %s only when it is needed', async (value) => {
    const { get } = await load({ 'application.yml': `info.l: ${value}` });
    expect(() => get('info.l')).toThrow("Maven's filtering");
  });

  it('keeps no-break spaces within values', async () => {
    const text = 'a: 5\u00a0km\u00a0# far\nb: "\u00a0x\u00a0"\nc: |\n  Note\u00a0: x\u00a0\nd\u00a0: y';
    const { get } = await load({ 'application.yml': text });
    expect(['a', 'b', 'c', 'd'].map(get)).toEqual(['5\u00a0km', '\u00a0x\u00a0', 'Note\u00a0: x\u00a0\n', 'y']);
  });

  it.each([
    ['spring:\n\trabbitmq:\n\t\thost: a', 'line 2, is not valid YAML: it is indented with tabs'],
    ['spring:\n  rabbitmq.host:a', 'a space after each colon'],
    ['spring.rabbitmq.listener.simple:\n  prefetch:1', 'a space after each colon'],
    ['spring.rabbitmq:\n  host：a\n  port: 1', 'a space after the colon'],
    ['spring.rabbitmq.host=a', 'a space after the colon'],
    ['spring.rabbitmq.host: {{ broker }}', 'spring.rabbitmq.host must be text'],
    ['spring.rabbitmq.username: @artifactId@-api', "Maven's filtering"],
    ['a:\n  b: "open\n  c: 1\n  d: "x"', 'line 2, is not valid YAML'],
    ['a:\n  b: [x,\n  c: 1', 'every [ and { is closed'],
    ['a: |#x', 'line 1, is not valid YAML'],
  ])('names what is wrong with %j', async (text, cause) => {
    expect(await refusal({ 'application.yml': text })).toContain(cause);
  });
});

describe('a properties file', () => {
  it('gives the last of a repeated key, as in Java, and says so', async () => {
    expect(await load(props('host=a', 'host=b', 'port=1', 'port=1'))).toMatchObject({
      options: { host: 'b', port: 1 },
      notices: containing('spring.rabbitmq.host is set twice, and the last value counts'),
    });
  });

  it('may have lines that are turned off with // or ;, and clashes among keys that nobody reads', async () => {
    const text = '//spring.rabbitmq.port=1\n;spring.rabbitmq.port=2\nmy-key=1\nmyKey=2\nspring.rabbitmq.host=a';
    expect((await load({ 'application.properties': text })).options).toEqual({ host: 'a' });
  });

  it.each(['a=x\\\n\n', 'a=x\\ \n'])('has a setting of its own after %j', async (before) => {
    const { options } = await load({ 'application.properties': `${before}  spring.rabbitmq.host:h` });
    expect(options).toEqual({ host: 'h' });
  });

  it.each(['C:\\uploads\\', '\x88\xea\x97\x97\x95\x5c'])('names a value that swallows a setting: %j', async (value) => {
    const before = (line: string) => ({ 'application.properties': bytes(`app.dir=${value}\r\n${line}`) });
    expect(await refusal(before('spring.rabbitmq.username=shop'))).toContain('app.dir ends in a backslash');
    expect((await load(before('orders.queue=q'))).notices).toEqual(containing('app.dir ends in a backslash'));
    expect((await load(before('  hibernate.format=true'))).notices).toEqual([]);
  });

  it('keeps an escaped space or backslash at the end of a line', async () => {
    const { get } = await load({ 'application.properties': 'a=,\\  \n  b=x\\\\ \nc=1' });
    expect(['a', 'b', 'c'].map(get)).toEqual([', ', 'x\\', '1']);
  });

  it.each([
    ['port=5672 # the port', 'only a whole line is a comment'],
    ['host=a # the host', 'only a whole line is a comment'],
    ['host：a', 'spring.rabbitmq.host has no = or :'],
  ])('names what is wrong with %s', async (line, cause) => {
    expect(await refusal(props(line))).toContain(cause);
  });

  it.each([
    [props('username=shop # ours'), 'only a whole line is a comment'],
    [props('password=pw # ours'), 'only a whole line is a comment'],
    [props('password=“pw”'), 'is in quotes'],
  ])('warns of text that may not be what it seems: %j', async (files, cause) => {
    expect((await load(files)).notices).toEqual(containing(cause));
  });
});

describe('a password', () => {
  it.each([
    yml('password: "\\UXYZZYXYZZY"'),
    yml('password: !XYZZY!'),
    yml('password: #XYZZY'),
    yml('password: {{XYZZY}}'),
    yml('password: [XYZZY]'),
    yml('password: a${XYZZY}b'),
    yml('password: ${PW:a${XYZZY}b}'),
    yml('url: amqp://u:a${XYZZY}b@h'),
    yml('addresses: h1,u:a${XYZZY}@h2'),
    yml('password: ${spring.rabbitmq.own}\nown: a${XYZZY}b'),
    yml('url: amqp://u:${spring.rabbitmq.own}@h\nown: a${XYZZY}b'),
    props('passwd-XYZZY'),
    props('passwd-XYZZY=='),
    yml('password: ENC(XYZZY)'),
    yml('port: 5672\n  password:XYZZY'),
    yml('port: amqp://shop:XYZZY@host'),
    yml('ssl.key-store-password: {XYZZY}'),
    props('pasword：XYZZY'),
    props('ssl.key-store-passwordXYZZY'),
    props('password=XYZZY', 'password=XYZZY2'),
    props('url=amqp://shop:XYZZY@host', 'password=XYZZY2'),
  ])('is in no error or warning about %j', async (files) => {
    const emitWarning = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => emitWarning.mockRestore());
    const said = await load(files).then(
      ({ notices }) => notices.join(),
      () => refusal(files),
    );
    expect(said).toContain('application.');
    expect(said).not.toMatch(/xyz/i);
    expect(emitWarning).not.toHaveBeenCalled();
  });
});

it.each(['url: amqp://${USER:u}:${PW}@rabbit-${STAGE}', 'password: ${OTHER:${PW}}'])(
  'names the variable that is a whole password in %s',
  async (line) => {
    expect(await refusal(yml(line))).toContain("needs the setting 'PW'");
  },
);

describe('limits', () => {
  it('leave room for a very long key', async () => {
    expect((await load(props(`${'a.'.repeat(50_000)}a=1`))).notices).toEqual(containing('no such option'));
  });

  const doubling = (first: string, next: (previous: number) => string) =>
    [`k0: ${first}`, ...Array.from({ length: 30 }, (_, n) => `k${n + 1}: ${next(n)}`)].join('\n');

  it.each([
    ['size', '#'.repeat(2 ** 22 + 1), 'larger than 4 MiB'],
    ['brackets', `a: ${'['.repeat(1e6)}`, 'nest more than 64 deep'],
    ['colons', 'a: '.repeat(1e6), 'nest more than 64 deep'],
    ['dashes', `a:\n${'- '.repeat(1e6)}`, 'nest more than 64 deep'],
    ['indentation', Array.from({ length: 70 }, (_, n) => `${' '.repeat(n)}a:`).join('\n'), 'nest more than 64 deep'],
    ['aliases', `a: &a x\nb: [${'*a,'.repeat(1e5)}]`, 'more than 1000 aliases'],
    ['aliases of aliases', doubling('&k0 [x]', (n) => `&k${n + 1} [*k${n}, *k${n}]`), 'more than 1000 times'],
    [
      'lists of lists',
      `${doubling('[x]', (n) => `['\${k${n}}', '\${k${n}}']`)}\nspring.rabbitmq.addresses: \${k30}`,
      'more than 100000 items',
    ],
  ])('hold for %s', async (_, text, cause) => {
    expect(await refusal({ 'application.yml': text })).toContain(cause);
  });
});
