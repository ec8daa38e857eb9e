import { RabbitAdmin } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Mail, Mailer, MailServer } from './mail.js';

const test = rabbitTest({ components: [MailServer, Mailer] });

test('a mail is parked after three attempts, and delivered by a replay', async ({ rabbit }) => {
  rabbit.get(MailServer).isUp = false;
  await rabbit.template.convertAndSend('mail', new Mail('ada@example.com'));
  await rabbit.clock.advance(250 + 500);

  await rabbit.expectParked({ type: Mail, error: 'The mail server is down' });
  expect(rabbit.failures().map(({ attempt }) => attempt)).toEqual([1, 2, 3]);

  rabbit.get(MailServer).isUp = true;
  await rabbit.get(RabbitAdmin).replayParked('mail');
  await rabbit.expectHandled({ type: Mail, times: 1 });
});

test('a mail that waits for its retry does not hold up the next', async ({ rabbit }) => {
  rabbit.get(MailServer).isUp = false;
  await rabbit.template.convertAndSend('mail', new Mail('ada@example.com'));
  await rabbit.expectFailure('The mail server is down');

  rabbit.get(MailServer).isUp = true;
  await rabbit.template.convertAndSend('mail', new Mail('bo@example.com'));
  await rabbit.clock.advance(250);

  expect(rabbit.handled(Mail).map(({ payload }) => payload.to)).toEqual(['bo@example.com', 'ada@example.com']);
});
