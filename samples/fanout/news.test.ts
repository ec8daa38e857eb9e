import { rabbitTest } from 'springhare/testing/vitest';
import { DESKS, Newsroom, NewsTopology } from './news.js';

const test = rabbitTest({ components: [NewsTopology, Newsroom] });

test('every desk gets one copy', async ({ rabbit }) => {
  await rabbit.template.convertAndSend('news', 'any key', 'Spring is here');

  for (const queue of DESKS) await rabbit.expectHandled({ queue, times: 1 });
});
