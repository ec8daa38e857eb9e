import { EventEmitter, once } from 'node:events';
import { RabbitTest } from 'springhare/testing';
import { expect, test } from 'vitest';
import { Job, Workbench, Workers } from './workers.js';

test('one worker takes all the short jobs while the other is busy', async () => {
  const longJob = new EventEmitter();
  const work = async (job: Job) => job.id === 1 && (await once(longJob, 'end'));
  await using rabbit = await RabbitTest.start({ components: [Workbench, Workers], stubs: [[Workbench, { work }]] });

  for (const id of [1, 2, 3, 4]) await rabbit.template.convertAndSend('jobs', { id, milliseconds: 0 });
  await rabbit.expectHandled({ type: Job, where: (job) => job.id === 4 });
  longJob.emit('end');
  await rabbit.idle();

  const handled = rabbit.handled(Job);
  expect(handled.map(({ payload }) => payload.id)).toEqual([2, 3, 4, 1]);
  expect(handled.filter(({ handler }) => handler === handled[0].handler)).toHaveLength(3);
});
