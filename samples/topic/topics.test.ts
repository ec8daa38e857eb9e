import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Topics } from './topics.js';

const test = rabbitTest({ components: [Topics] });

test.for([
  { key: 'topic', queues: ['topics.exact', 'topics.wildcard'] },
  { key: 'topic.news.today', queues: ['topics.wildcard'] },
])('$key reaches $queues', async ({ key, queues }, { rabbit }) => {
  await rabbit.template.convertAndSend('topics', key, 'hello');

  expect((await rabbit.expectSent()).queues.toSorted()).toEqual(queues);
});

test('a key that matches no binding is an error', async ({ rabbit }) => {
  await expect(rabbit.template.convertAndSend('topics', 'other', 'hello')).rejects.toThrow('matched no binding');
});
