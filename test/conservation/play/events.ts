import { checkAlarmIsShown, checkDrainsUnderAlarm, mustDrainUnderAlarm } from '../checks/moving.js';
import { deliveryLimitOf } from '../situation/policy.js';
import { sendNext } from './sending.js';
import type { World } from './world.js';

const START_UP_CRASH_AFTER = 30;

/** The instance's process, once its listener has started. Under an alarm that may not happen. */
async function started(world: World, instance: number) {
  const isUp = () => world.processes[instance]!.started && !world.processes[instance]!.gone;
  const { realTime, timing } = world.situation;
  await world.until(isUp, world.alarm.raised ? 200 : realTime ? 10_000 : 3 * timing.span);
  return world.processes[instance]!;
}

/** Strikes in the midst of the traffic, before the given number of further methods, or else in a lull. */
async function strike(world: World, { instance, afterFrames }: any, blow: (process) => void) {
  if (afterFrames === undefined) {
    await started(world, instance);
    await world.stage.lull();
    return blow(world.processes[instance]);
  }
  await world.until(() => !world.processes[instance]!.gone, 100);
  const process = world.processes[instance]!;
  let left = afterFrames;
  const fall = () => {
    process.proxy.onMethod = undefined;
    blow(process);
  };
  process.proxy.onMethod = () => left-- === 0 && fall();
  if (!(await world.until(() => left < 0, 100))) fall();
}

const crashIn = (world: World) => (process) => {
  if (!process.gone) world.ledger.crashes++;
  process.kill('crashes');
};

export const EVENTS = {
  async restart(world: World, { instance, times = 1 }) {
    for (let count = 0; count < times && !world.abandoned; count++) {
      const process = await started(world, instance);
      if (process.gone) continue;
      world.ledger.restarts++;
      await process.stop();
      world.launch(instance);
    }
  },

  crash: (world: World, event) => strike(world, event, crashIn(world)),

  async 'crash-loop'(world: World, { instance, times }) {
    for (let count = 0; count < times && !world.abandoned; count++) {
      const process = await started(world, instance);
      await world.until(() => process.gone, START_UP_CRASH_AFTER);
      if (deliveryLimitOf(world.situation) <= 3) await world.stage.lull();
      crashIn(world)(process);
    }
  },

  cut: (world: World, event) =>
    strike(world, event, ({ name, proxy }) => {
      world.ledger.interruptions++;
      world.ledger.note(`${name} is cut off${event.only === undefined ? '' : `, on connection ${event.only}`}`);
      proxy.cut(event.only);
    }),

  async alarm(world: World, { lasts, meanwhile, instance, count }) {
    const { span } = world.situation.timing;
    // A copy that is under way would be blocked with its original on its last return.
    if (deliveryLimitOf(world.situation) <= 5 && meanwhile) await world.stage.lull();
    const drains = lasts === 'until-drained' && !meanwhile && mustDrainUnderAlarm(world);
    world.setAlarm(true);
    if (meanwhile) {
      await world.pass(span / 10);
      await EVENTS[meanwhile](world, { instance, count });
    }
    if (drains) await checkDrainsUnderAlarm(world);
    else await world.pass(lasts === 'long' ? 2.2 * span : span / 4);
    await checkAlarmIsShown(world);
    world.setAlarm(false);
  },

  async list({ operator }: World, { times }) {
    for (let count = 0; count < times; count++) {
      const seen = [...(await operator.list()), ...(await operator.listDeadLetters())];
      if (seen.length === 0) return;
    }
  },

  replay: ({ operator }: World) => operator.replay(),

  /** Always the first instance sends, so that the messages have an order. */
  async send(world: World, { count }) {
    const process = await started(world, 0);
    if (process.factory && !process.gone) process.sending(sendNext(world, process, count));
  },
};
