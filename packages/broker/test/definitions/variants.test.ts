import { describe, expect, test } from 'vitest';
import { commandFor } from '../../../../test/contract/cli/command.js';
import { fileOf, startManaged } from './support.js';

const flags = { vhost: 'café', durable: false, auto_delete: true };
const DEFINITIONS = {
  vhosts: [{ name: 'café' }],
  policies: [
    { vhost: 'café', name: 'p', pattern: '^q', 'apply-to': 'queues', priority: 2, definition: { expires: 90000 } },
  ],
  queues: [{ name: 'q', ...flags, arguments: { 'x-message-ttl': 60000, 'x-queue-type': 'classic' } }],
  exchanges: [{ name: 'x', ...flags, type: 'topic', internal: false, arguments: {} }],
  bindings: [
    { source: 'x', vhost: 'café', destination: 'q', destination_type: 'queue', routing_key: '1.10', arguments: {} },
  ],
};
const TEXT = JSON.stringify(DEFINITIONS, null, 2);

const READ = {
  'Windows line ends and a byte-order mark': `\uFEFF${TEXT.replaceAll('\n', '\r\n')}\r\n`,
  'old Mac line ends, tabs and blank lines': `\n\n${TEXT.replaceAll('\n', ' \r\r\t')}`,
  'escapes for all but ASCII': TEXT.replaceAll('é', '\\u00E9'),
  'keys in capitals': TEXT.replace(/"[\w-]+":/g, (key) => key.toUpperCase()),
  'keys in camel case': TEXT.replace(/(auto|routing|destination|apply)[_-](\w)/g, (_, a, b) => a + b.toUpperCase()),
  'words in capitals, with spaces': TEXT.replace(
    /: "(topic|queues?|classic)"/g,
    (_, word) => `: " ${word.toUpperCase()} "`,
  ),
  'numbers and booleans in quotes': TEXT.replace(/: (\d+|true|false)/g, ': "$1"').replaceAll('false', 'False'),
  'whole numbers with a fraction or an exponent': TEXT.replace('60000', '6e4').replace('90000', '90000.0'),
  'a routing key without quotes': TEXT.replace('"1.10"', '1.10'),
  'null and [] for what is empty': TEXT.replace('{}', 'null').replace('{}', '[]'),
};

const NAMED: Record<string, [string | Buffer, string]> = {
  'UTF-16': [Buffer.from(`\uFEFF${TEXT}`, 'utf16le'), 'save it as UTF-8'],
  'Latin-1': [Buffer.from(TEXT, 'latin1'), 'save it as UTF-8'],
  'a comment': [TEXT.replace('\n', '\r\n// ours\r\n'), 'line 2: JSON allows no comments'],
  'a last comma': [TEXT.replace('"café"', '"café",'), 'line 4: JSON allows no comma after the last item'],
  'a no-break space': [TEXT.replace(': 2', ':\u00a02'), 'line 13: there is an invisible character'],
  'curly quotes': [TEXT.replace('"vhosts"', '“vhosts”'), 'line 2: expected a key in double quotes'],
  'a single backslash': [
    TEXT.replace('^q', '^q\\.'),
    'line 11: a string holds a line break, a tab or a single backslash',
  ],
  'a separator in a number': [TEXT.replace('60000', '"60,000"'), "invalid arg 'x-message-ttl'"],
  'its end cut off': [TEXT.slice(0, -3), 'it ends too soon'],
  'a key twice': [TEXT.replace('"priority": 2', '"priority": 2, "priority": 3'), "line 13: 'priority' is given twice"],
  'a misspelt key': [TEXT.replace('"priority"', '"prority"'), "'prority' is not a known key"],
};

/** Each gives the broker's API, if it has started, and all that the user is told. */
const WAYS = {
  async 'at start'(content: string | Buffer) {
    return startManaged({ definitions: fileOf(content) }).then(
      ({ api, warnings }) => ({ api, told: warnings.join() }),
      (error) => ({ api: undefined, told: error.message }),
    );
  },
  async 'over HTTP'(content: string | Buffer) {
    const { api } = await startManaged();
    const headers = { authorization: api.authorization, prefer: 'return=representation' };
    const answer: any = await (await fetch(api.url('/definitions'), { method: 'POST', headers, body: content })).json();
    return { api, told: answer.reason ?? answer.warnings.join() };
  },
  async 'by the command'(content: string | Buffer) {
    const { api } = await startManaged();
    return { api, told: (await commandFor(api)('definitions', 'import', '-').finish(content)).stderr };
  },
};

describe.each(Object.entries(WAYS))('loaded %s, a file with', (_, load) => {
  test.each(Object.entries(READ))('%s is read', async (_, content) => {
    const { api, told } = await load(content);
    expect(told).toBe('');
    expect(await api!.read('/definitions')).toMatchObject({
      ...DEFINITIONS,
      vhosts: [{ name: '/' }, { name: 'café' }],
    });
  });

  test.each(Object.entries(NAMED))('%s has the cause named', async (_, [content, cause]) => {
    expect((await load(content)).told).toContain(cause);
  });
});
