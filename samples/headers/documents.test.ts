import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Documents } from './documents.js';

const test = rabbitTest({ components: [Documents] });

test.for([
  { kind: 'invoice', format: 'pdf', queues: ['documents.archive', 'documents.printer'] },
  { kind: 'invoice', format: 'csv', queues: ['documents.archive'] },
  { kind: 'report', format: 'pdf', queues: ['documents.archive'] },
])('$kind in $format reaches $queues', async ({ kind, format, queues }, { rabbit }) => {
  await rabbit.template.convertAndSend('documents', '', 'text', { headers: { kind, format } });

  expect((await rabbit.expectSent()).queues.toSorted()).toEqual(queues);
});
