import { expect, test } from 'vitest';
import { useTarget } from '../../support/target.js';
import { connect, fail, range, QUICK_RETRY as retry } from './setup.js';

const target = useTarget();

const recording = (name: string, notes: unknown[]) => ({
  async handle({ attempt, messages }, next) {
    notes.push(`${name} ${attempt} ${messages.map(({ body }) => body).join('+')}`);
    const outcome = await next();
    notes.push(`${name} ${outcome.kind}`);
    return outcome;
  },
});

test("runs the application's stages around the listener's own, for each attempt, and shows them the outcome", async () => {
  const notes = [];
  const { template, queue, listen, holds } = connect(target.url, { listener: { stages: [recording('all', notes)] } });
  const name = await queue();
  await listen(name, fail, { stages: [recording('own', notes)], retry: { ...retry, maxAttempts: 2 } });
  await template.convertAndSend(name, 'x');
  await holds(`${name}.parked`, 1);
  expect(notes).toEqual(['all 1 x', 'own 1 x', 'own retry', 'all retry', 'all 2 x', 'own 2 x', 'own park', 'all park']);
});

test('shows a stage a batch that fails, and then each of its messages', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const [name, notes] = [await queue(), []];
  await Promise.all([1, 2].map((n) => template.convertAndSend(name, n)));
  const options = { stages: [recording('s', notes)], batch: { size: 2 }, retry: { maxAttempts: 1 } };
  await listen(name, (batch) => batch.includes(2) && fail(), options);
  await holds(`${name}.parked`, 1);
  expect(notes).toEqual(['s 1 1+2', 's split', 's 1 1', 's ack', 's 1 2', 's park']);
});

test.each([
  ['parks it without a call', () => ({ kind: 'park', error: new Error('not today') }), 0, /not today/],
  ['overrules the handler', (_, next) => next().then(() => ({ kind: 'park', error: 'second thoughts' })), 1, /second/],
  ['throws', () => fail('broken stage'), 0, /broken stage/],
  ['returns nothing, and calls nothing', () => {}, 0, /must return the outcome/],
  ['leaves it to a handler that cannot settle it', () => ({ kind: 'leave' }), 0, /must return the outcome/],
])('parks a message when a stage %s', async (_, handle, expectedCalls, reason) => {
  const { admin, template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  let calls = 0;
  await listen(name, () => void calls++, { stages: [{ handle }], retry });
  await template.convertAndSend(name, 1);
  await holds(`${name}.parked`, 1);
  expect([calls, (await admin.listParked(name))[0].error]).toEqual([expectedCalls, expect.stringMatching(reason)]);
});

test("takes the handler's outcome from a stage that forgets to return it", async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  await listen(name, async () => fail(), { stages: [{ handle: (_, next) => void next() }], retry });
  await template.convertAndSend(name, 1);
  await holds(`${name}.parked`, 1);
});

test('starts on no further message while a stage has paused intake, and stops all the same', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const [name, seen, resumes] = [await queue(), [], []];
  await Promise.all(range(6).map((n) => template.convertAndSend(name, n)));
  const handle = ({ pauseIntake }, next) => {
    if (seen.length % 2 === 1) resumes.push(pauseIntake('cooling down'));
    return next();
  };
  const listener = await listen(name, (n) => void seen.push(n), { stages: [{ handle }], prefetch: 10 });
  await expect.poll(() => listener.status).toMatchObject({ state: 'paused', reason: 'cooling down', active: 0 });
  await holds(name, 0);
  expect(seen).toEqual([0, 1]);
  resumes[0]();
  await expect.poll(() => resumes.length).toBe(2);
  await listener.stop();
  expect(seen).toEqual(range(4));
  await holds(name, 2);
});

test('refuses a stage that is none', async () => {
  const { queue, listen } = connect(target.url);
  await expect(listen(await queue(), () => {}, { stages: [() => {}] })).rejects.toThrow(
    /stages must be an array of objects with handle/,
  );
});
