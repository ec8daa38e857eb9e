import { beforeEach, expect, it } from 'vitest';
import { useApi } from '../http/api.js';
import { commandFor } from './command.js';

const api = useApi();
const springhare = commandFor(api);
const ID = '9007199254740993';
const BODY = `{"id":${ID},"price":19.90}`;

beforeEach(async () => void (await api.queue('q')));

it('publishes, shows, lists and replays a message with all its digits', async () => {
  await api.queue('q.parked');
  await springhare('publish', 'q.parked', BODY, '-H', `ids:=[${ID}]`).output();
  expect(await springhare('parked', 'list', 'q', '--json').output()).toMatch(new RegExp(`"ids": \\[\\s+${ID}\\s`));
  await springhare('parked', 'replay', 'q').output();
  expect(await springhare('get', 'q').output()).toMatch(new RegExp(`ids: \\[${ID}\\].*${BODY}`, 's'));
  expect(await springhare('get', 'q', '--remove', '--json').output()).toContain(`"ids":[${ID}]`);
});

it('shows a decimal header as a number', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  channel.sendToQueue('q', Buffer.alloc(0), {
    headers: { price: { '!': 'decimal', value: { places: 2, digits: 1990 } } },
  });
  await channel.waitForConfirms();
  expect(await springhare('get', 'q', '--remove').output()).toContain('price: 19.90\n');
});

it('refuses a header that would be rounded', async () => {
  expect((await springhare('publish', 'q', '', '-H', `id:=${ID}${ID}`).finish()).stderr).toContain('would be rounded');
});

it('tails a binding on a 64-bit header', async () => {
  await api.post('/bindings/~/e/amq.headers/q/q', `{"arguments":{"id":${ID}}}`);
  const tail = springhare.spawn('tail', 'amq.headers', '--json', '--count', '1');
  await expect.poll(() => tail.stderr).toContain('Showing');
  await springhare('publish', '', BODY, '-e', 'amq.headers', '-H', `id:=${ID}`).output();
  expect(await tail.output()).toContain(`"headers":{"id":${ID}}`);
});

it('imports, lists and exports a 64-bit argument', async () => {
  await springhare('definitions', 'import', '-').output(
    `{"exchanges":[{"name":"x","type":"direct","durable":true,"auto_delete":false,"arguments":{"id":${ID}}}]}`,
  );
  expect(await springhare('list', 'exchanges').output()).toContain(`{"id":${ID}}`);
  expect(await springhare('definitions', 'export', '--vhost', api.vhost).output()).toContain(`  "id": ${ID}\n`);
});
