import { expect, it } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const typed = (type: string, value: unknown) => ({ '!': type, value });
const headers = {
  ids: [typed('long', 9007199254740993n)],
  price: typed('decimal', { places: 2, digits: 1990 }),
  whole: typed('double', 2),
  large: typed('double', 2 ** 60),
  half: typed('float', 0.5),
  at: typed('timestamp', 1772600767123456789n),
};
const SHOWN =
  '"ids":[9007199254740993],"price":19.90,"whole":2.0,"large":1.152921504606847e+18,"half":0.5,"at":1772600767123456789';

it('shows every kind of number exactly in a tail, the parked list and, after a replay, the queue', async () => {
  await Promise.all([api.queue('q'), api.queue('q.parked')]);
  const tail = await fetch(api.url('/springhare/tail/~/amq.default'), {
    headers: { authorization: api.authorization },
  });
  const channel = await (await api.connect()).createConfirmChannel();
  channel.sendToQueue('q.parked', Buffer.from('[19.90]'), { headers });
  await channel.waitForConfirms();

  let tailed = '';
  for await (const text of tail.body!.pipeThrough(new TextDecoderStream())) {
    tailed += text;
    if (tailed.includes('payload_bytes')) break;
  }
  expect(tailed).toContain(SHOWN);
  expect((await api.get('/springhare/parked/~/q.parked')).text).toContain(SHOWN);
  await api.post('/springhare/parked/~/q.parked/replay', { all: true });
  expect((await api.get('/springhare/messages/~/q')).text).toContain(SHOWN);
});

it.each(['18446744073709551615', '12345678901234567.89'])('refuses %s, which would be rounded', async (number) => {
  const message = `{"routing_key":"","payload":"","payload_encoding":"string","properties":{"headers":{"n":[${number}]}}}`;
  const reason = expect.stringContaining("the number in 'n' would be rounded");
  expect((await api.post('/exchanges/~/amq.direct/publish', message)).body).toMatchObject({ reason });
  expect(
    (await api.post('/definitions/~', `{"queues":[{"name":"q","arguments":{"n":${number}}}]}`)).body,
  ).toMatchObject({
    reason,
  });
});
