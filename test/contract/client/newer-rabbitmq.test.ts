// RabbitMQ 4.3 cannot be installed for the tests, so what it does differently is acted out.
import { expect, onTestFinished, test, vi } from 'vitest';
import { Channel } from '../../../packages/client/src/connection/channel.js';
import { Connection } from '../../../packages/client/src/connection/connection.js';
import { returnsOf } from '../../../packages/client/src/parking/returns.js';
import { systemClock } from '../../../packages/client/src/support/time.js';
import { useTarget } from '../../support/target.js';
import { connect } from './setup.js';

const target = useTarget();

test.for([
  [true, 0, [3, []]],
  [false, 1_800_000, [3, []]],
  [true, 1_800_000, [2, ['HANDLER_HUNG']]],
] as const)(
  'a cancel is an ack timeout only on 4.3 (%s), after a long hold (%i ms)',
  async ([isNewer, later, outcome]) => {
    if (isNewer) vi.spyOn(Connection.prototype, 'cancelsOnAckTimeout', 'get').mockReturnValue(true);
    let ahead = 0;
    const clock = { ...systemClock, now: () => systemClock.now() + ahead, movesBroker: false };
    const { queue, template, listen, events } = connect(target.url, { clock });
    const name = await queue({ quorum: true });
    const consume = vi.spyOn(Channel.prototype, 'consume');
    onTestFinished(() => void vi.restoreAllMocks());
    let calls = 0;
    await listen(name, () => (++calls < 3 ? new Promise(() => {}) : undefined), { prefetch: 1, concurrency: 3 });
    await template.convertAndSend(name, 1);
    for (const round of [1, 2]) {
      await expect.poll(() => calls).toBe(round);
      ahead += later;
      const [, , onMessage] = consume.mock.calls.findLast(([from]) => from === name);
      onMessage(null);
    }
    await expect.poll(() => [calls, events.parked.map(({ error }) => error.code)]).toEqual(outcome);
  },
);

test('the count of all returns is read, and is not sent on', async () => {
  const { queue, template, next } = connect(target.url);
  const name = await queue();
  await template.convertAndSend('', name, 1, { headers: { 'x-acquired-count': 3, kept: 1 } });
  const message = await next(name);
  expect(Object.keys(message.properties.headers).sort()).toEqual(['__TypeId__', 'kept']);
  Object.assign(message.properties, { redelivered: true, headers: { 'x-acquired-count': 3, 'x-delivery-count': 1 } });
  expect(returnsOf(message)).toBe(3);
});
