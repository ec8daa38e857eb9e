import { AmqpRejectAndDontRequeueError, ImmediateRequeueAmqpError, Message } from 'springhare';
import { checkArrival } from '../checks/as-sent.js';
import { checkCall } from '../checks/flow.js';
import { checkNotEarly } from '../checks/on-time.js';
import { RECEIPTS } from '../situation/queue.js';
import { idsIn } from './content.js';

/** Past these a message is in a loop, and its calls no longer count as progress. */
const MOST_CALLS = 40;
const MOST_KILLS = 20;

/** A batch does the worst that any of its messages would. */
const WORST_FIRST = [
  'kills',
  'kills-soon',
  'hangs',
  'is-refused',
  'fails',
  'requeues',
  'half-commits',
  'crawls',
  'succeeds',
];

function behaviourNow({ behaviour, mended, calls }): string {
  if (mended) return 'succeeds';
  if (!behaviour.endsWith('-once')) return behaviour;
  return calls === 0 ? behaviour.replace('-once', '') : 'succeeds';
}

/** The handler of one process. It does what each message's behaviour says, and keeps the books. */
export function handlerFor(world, process) {
  const { ledger, situation } = world;
  const { pace, crawl } = situation.timing;
  const { ackMode, transacted } = situation.listener.options;

  /** Returns whether what the handler depends on is down. */
  function beginSpells(): boolean {
    const { outage, pause } = situation.flow;
    const now = world.stage.clock.now();
    if (ledger.calls === outage?.afterCalls) {
      ledger.note('the outage begins');
      ledger.outageEndsAt = now + outage.length;
    }
    if (ledger.calls === pause?.afterCalls) {
      ledger.note(`${process.name} pauses`);
      process.listener.pause();
      world.after(pause.length, () => {
        ledger.progress();
        process.listener.resume();
      });
    }
    return now < ledger.outageEndsAt;
  }

  function begin(messages: Message[]) {
    const accounts = messages.flatMap((message) => {
      const account = ledger.find(idsIn(message.body)[0]);
      if (account) checkArrival(world, account, message);
      if (account) checkNotEarly(world, account);
      return account ?? [];
    });
    checkCall(world, process, accounts);
    const isDown = beginSpells();
    const behaviours = accounts.map((account) => (isDown ? 'fails' : behaviourNow(account)));
    const behaviour = WORST_FIRST.find((it) => behaviours.includes(it));
    const ids = accounts.map(({ id }) => id);
    const number = ++ledger.calls;
    for (const account of accounts) {
      account.inCall = true;
      account.hasHung ||= behaviour === 'hangs';
      account.wasInDoubt ||= !isDown && behaviour !== 'succeeds';
      if (account.calls++ === 0) ledger.firstCalls.push(account.id);
      if (account.calls <= MOST_CALLS) ledger.progress();
    }
    ledger.note(
      `${process.name} call ${number}${ids.length > 1 ? `, a batch of ${ids.length},` : ''} ${behaviour}`,
      ids,
    );
    return { accounts, ids, number, behaviour, culprit: accounts[behaviours.indexOf(behaviour!)] };
  }

  async function sendReceipts({ ids, number, behaviour }) {
    const receipt = (id) => new Message(Buffer.from(JSON.stringify({ id, call: number })));
    for (const id of ids) await process.template.send('', RECEIPTS, receipt(id));
    if (behaviour === 'half-commits') await process.template.send('', 'nowhere', receipt(ids[0]));
  }

  function kill({ culprit }) {
    if (++culprit.kills >= MOST_KILLS) world.abandoned = true;
    process.kill(`killed by #${culprit.id}`);
    return world.forEver;
  }

  function fail({ accounts, behaviour }, acknowledgment) {
    for (const account of accounts) account.failures++;
    if (behaviour === 'fails') throw new Error('The handler failed.');
    // A verdict would cover the whole batch, while an error has its messages tried one by one.
    if (acknowledgment && accounts.length === 1) return acknowledgment[behaviour === 'requeues' ? 'nack' : 'reject']();
    throw behaviour === 'requeues' ? new ImmediateRequeueAmqpError() : new AmqpRejectAndDontRequeueError();
  }

  async function invoke(received, acknowledgment) {
    if (process.gone) return world.forEver;
    const call = begin([received].flat());
    const { behaviour } = call;
    if (behaviour === 'kills') return kill(call);
    if (transacted) await sendReceipts(call);
    if (behaviour === 'hangs') return world.forEver;
    const duration = behaviour === 'crawls' ? crawl : behaviour === 'kills-soon' ? pace + 5 : pace;
    if (duration > 0) await new Promise<void>((resolve) => world.after(duration, resolve));
    if (process.gone) return world.forEver;
    for (const account of call.accounts) account.inCall = false;
    if (behaviour === 'kills-soon') return kill(call);
    if (['fails', 'is-refused', 'requeues'].includes(behaviour!)) return fail(call, acknowledgment);

    if (call.accounts.some(({ handled }) => !handled)) ledger.progress();
    for (const account of call.accounts)
      if (account.successes.push(call.number) === 1) ledger.firstSuccesses.push(account.id);
    ledger.note(`${process.name} call ${call.number} returns`, call.ids);
    // Every third ack comes after the handler has returned.
    if (call.number % 3 === 0) setImmediate(() => acknowledgment?.ack());
    else acknowledgment?.ack();
  }

  const parameters = ackMode === 'manual' ? ['message', 'acknowledgment'] : ['message'];
  return { name: 'Orders.handle', parameters: parameters.map((kind) => ({ kind })) as any, invoke };
}
