import { Broker } from 'springhare/broker';
import { expect, test } from 'vitest';
import { openInFirefox } from './support/firefox.js';

test('logs in, declares, publishes, tails, replays and draws in Firefox', async () => {
  await using broker = await Broker.start({ port: 0, managementPort: 0 });
  const { evaluate, errors } = await openInFirefox(broker.managementUrl!);
  const all = (selector: string) => `[...document.querySelectorAll(${JSON.stringify(selector)})]`;
  const textOf = (selector: string) =>
    expect.poll(() => evaluate(`${all(selector)}.map((it) => it.textContent).join()`));
  const once = (element: string, action: string) =>
    expect.poll(() => evaluate(`(${element}).${action}, true`)).toBe(true);
  const press = (text: string, selector = 'main button') =>
    once(`${all(`${selector}:enabled`)}.find((it) => it.textContent.trim() === '${text}')`, 'click()');
  const submit = async (verb: string, fields = {}) => {
    for (const [name, value] of Object.entries(fields))
      await once(`${all(`form [name="${name}"]`)}[0]`, `value = '${value}'`);
    await press(verb, 'form button');
    await textOf('form button').toBe('');
  };
  const go = (hash: string) => evaluate(`location.hash = '${hash}'`);

  await submit('Log in', { username: 'guest', password: 'guest' });
  await once(`${all('canvas')}[0]`, 'width');
  for (const name of ['jobs', 'jobs.parked']) {
    await go('#/queues');
    await press('New queue');
    await submit('Declare', { name });
    await textOf('h1').toBe(name);
  }
  await go('#/exchanges/%2F/amq.default?tab=tail');
  await textOf('.pager').toContain('Listening');
  await press('Publish');
  await submit('Publish', { key: 'jobs.parked', Body: '{"id":9007199254740993}' });
  await textOf('.preview').toBe('{"id":9007199254740993}');
  await go('#/parked');
  await press('Replay all');
  await submit('Replay');
  await go('#/topology');
  await textOf('.node :is(strong, b)').toBe('jobs,1,jobs.parked,0');
  expect(errors).toEqual([]);
});
