import { Component, ListenerStage, RabbitListener, RabbitTemplate } from 'springhare';
import { expect, test } from 'vitest';
import { unique } from '../../support/target.js';
import { useApplications } from './support.js';

const { run } = useApplications();

test('refuses stages that are no list', async () => {
  class Listeners {
    @RabbitListener({ queuesToDeclare: unique('q'), stages: { handle: (_, next) => next() } as any })
    one(_text: string) {}
  }
  await expect(run([Listeners])).rejects.toThrow(/stages/);
});

test('gives a stage bean to every listener, unless a listener names it', async () => {
  const [first, second, notes] = [unique('q'), unique('q'), []];
  const noting = (name) => (_, next) => [notes.push(name), next()][1];

  @Component()
  class Everywhere extends ListenerStage {
    handle = noting('bean');
  }

  @Component()
  class Named extends ListenerStage {
    handle = noting('named');
  }

  @Component()
  class NoStage {
    handle = noting('stranger');
  }

  @Component()
  class Listeners {
    @RabbitListener({ queuesToDeclare: first, stages: [Named, { handle: noting('inline') }] })
    one(_text: string) {}

    @RabbitListener({ queuesToDeclare: second })
    two(_text: string) {}
  }

  const app = await run([Everywhere, Named, NoStage, Listeners], {
    listener: { stages: [{ handle: noting('option') }] },
  });
  await app.get(RabbitTemplate).convertSendAndReceive(first, '');
  expect(notes.splice(0)).toEqual(['option', 'bean', 'named', 'inline']);
  await app.get(RabbitTemplate).convertSendAndReceive(second, '');
  expect(notes).toEqual(['option', 'bean']);
});
