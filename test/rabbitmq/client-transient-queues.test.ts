import { expect, onTestFinished, test } from 'vitest';
import { AnonymousQueue, Queue } from '#client';
import { connect, range } from '../contract/client/setup.js';
import { startRabbit } from './launcher/index.js';

test('a RabbitMQ that takes no transient queues gives one error, with the cure', async () => {
  const node = await startRabbit({
    plugins: [],
    config: { 'deprecated_features.permit.transient_nonexcl_queues': false },
  });
  onTestFinished(() => node.close());
  const { admin, logs } = connect(node.url);
  const queues = range(20).map((n) => new Queue(`q${n}`, { durable: n !== 7 }));
  await expect(admin.declare(...queues)).rejects.toMatchObject({
    code: 'BROKER_REFUSED',
    message: expect.stringMatching(/^Could not declare queue "q7".*Leave out durable: false/s),
  });
  await admin.declare(new Queue('q7', { autoDelete: true, expires: 60_000 }), new AnonymousQueue());
  expect(logs.filter(({ level }) => level === 'warn')).toHaveLength(1);
});
