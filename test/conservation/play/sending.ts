import { BatchingRabbitTemplate, RabbitTemplate } from 'springhare';
import { EXCHANGE } from '../situation/queue.js';
import { keyOf, messageFor } from './content.js';

/** Sends the next messages. What a sender learns after its death does not count. */
export function sendNext(world, sender: { factory; gone?: boolean }, count: number): Promise<unknown> {
  const { situation, ledger } = world;
  const { factory } = sender;
  const template = situation.messages.packed
    ? new BatchingRabbitTemplate(factory, { size: 5 })
    : new RabbitTemplate(factory);
  const accounts = ledger.accounts.slice(world.sent, world.sent + count);
  world.sent += count;
  return Promise.all(
    accounts.map(async (account) => {
      account.send = 'unknown';
      const delay = situation.delays?.of[account.id] || undefined;
      account.due = world.stage.clock.now() + (delay ?? 0);
      const failure = await template
        .send(EXCHANGE, keyOf(situation, account), messageFor(situation, account), { delay })
        .catch((error) => error);
      account.dueBy = world.stage.clock.now() + (delay ?? 0);
      if (sender.gone) return;
      account.send = failure ? 'refused' : 'resolved';
      ledger.note(failure ? `its send rejects with ${failure.code}` : 'its send resolves', [account.id]);
      ledger.progress();
    }),
  );
}
