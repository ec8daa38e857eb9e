import { setTimeout as realTimeout } from 'node:timers';
import { CHECKS } from '../checks/index.js';
import { checkHealthRecovers, isAtRest, patienceFor, watchHealth } from '../checks/moving.js';
import { GRACE } from '../situation/delays.js';
import { longestRetryWait } from '../situation/listener.js';
import { anyThat } from '../situation/messages.js';
import type { Stage } from '../stage/stage.js';
import { EVENTS } from './events.js';
import { type Ledger, STUCK } from './ledger.js';
import { World } from './world.js';

/** How often the queue may still hold duplicates when every message is accounted for. */
const MOST_LOOKS = 200;
/** Real milliseconds, after which a situation is given up with a report. */
const LONGEST_REAL_PLAY = 200_000;
const LONGEST_SIMULATED_PLAY = 60_000;

/** Waits until every message is accounted for and its duplicates are gone, or until nothing moves any more. */
async function settle(world: World): Promise<boolean> {
  const { ledger, operator, situation } = world;
  const requeued = ledger.accounts.filter(({ behaviour }) => behaviour === 'requeues');
  // These may go round for ever, with their duplicates.
  const goesRound = () => requeued.some((account) => !account.parked && !account.handled);
  for (let looks = 0; looks < MOST_LOOKS; looks++) {
    if (!(await world.untilStuck(() => isAtRest(world), patienceFor(situation)))) return false;
    if (goesRound() || ((await operator.ready()) === 0 && isAtRest(world))) return true;
    await world.pass(100);
  }
  return false;
}

async function act(world: World): Promise<void> {
  const { situation, ledger, operator } = world;
  await operator.setUp();
  if (situation.delays?.absence) await world.pass(situation.delays.absence);
  for (let instance = 0; instance < situation.listener.instances; instance++) world.launch(instance);
  watchHealth(world);

  for (const event of situation.events.list) {
    const due = ledger.calls + event.afterCalls;
    if (event.afterSettling) await settle(world);
    else await world.until(() => ledger.calls >= due || isAtRest(world), situation.timing.span);
    if (world.abandoned) break;
    ledger.note(`event: ${event.kind}`);
    await EVENTS[event.kind](world, event);
  }

  const settled = await settle(world);
  const complaints = world.alive.map(({ name, complaint }) => `${name} says ${complaint ?? 'all is well'}`);
  ledger.note(`${settled ? 'all has settled' : 'nothing moves any more'}: ${complaints.join(', ')}`);
  if (settled) await checkHealthRecovers(world);
  await world.stopAll();
  // What waits in the broker for a retry comes back to the queue, where it can be counted.
  if (situation.listener.options.retry?.blocking === false || anyThat(situation.messages, 'requeues')) {
    await world.stage.until(() => false, 500 + GRACE + longestRetryWait(situation));
  }
  // Nobody has waited for those that match no binding.
  const lastDue = Math.max(0, ...(situation.delays?.unbound ?? []).map((id) => ledger.accounts[id].dueBy));
  if (lastDue > 0) await world.stage.until(() => false, Math.max(0, lastDue - world.stage.clock.now()) + 1000 + GRACE);
  const census = await operator.census();
  for (const check of CHECKS) check({ situation, ledger, census, settled });
}

/** Plays a situation to its end. Resolves to its books, with the faults that were found. */
export async function play(situation, openStage: (situation, frames: () => number) => Promise<Stage>): Promise<Ledger> {
  const world = new World(situation);
  world.enter(await openStage(situation, () => world.frames()));
  const limit = situation.realTime ? LONGEST_REAL_PLAY : LONGEST_SIMULATED_PLAY;
  let timer;
  const overdue = new Promise((_, reject) => {
    timer = realTimeout(() => reject(new Error(`It took over ${limit} ms.`)), limit);
  });
  try {
    await Promise.race([act(world), overdue]);
  } catch (error: any) {
    world.ledger.fault(STUCK, `The situation could not be played to its end: ${error.stack}`);
  } finally {
    clearTimeout(timer);
    await world.close();
  }
  return world.ledger;
}
