import { setImmediate } from 'node:timers/promises';
import { firstLineOf, type GroupedFailure, groupIdOf, outwaitReader, Pace, ParkedGroups } from '#conventions';
import type { Entry } from '../../model/entry.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { browse, readableQueue } from './browser.js';
import { markOf, upTo } from './contents.js';
import { failureQueuesOf } from './failure-queues.js';
import { outlineOf } from './own-outline.js';
import {
  type Action,
  failureJson,
  groupsJson,
  OneAtATime,
  readSelection,
  type Selection,
  Tally,
  withProgress,
} from './parked-api.js';
import { failureOf } from './parked-message.js';
import { seqOf } from './reading.js';
import { sendBack } from './replay.js';
import { Summaries } from './summaries.js';

const PATH = '/api/springhare/parked/:vhost';

const BATCH = 5000;
const BATCH_BYTES = 32 * 2 ** 20;

type IsChosen = (entry: Entry) => boolean;

const failures = new Summaries<GroupedFailure & { group: string }>((message, { name }) => {
  const failure = failureOf(message, name);
  // Written anew, since a slice would keep the whole of a long text alive.
  const error = Buffer.from(firstLineOf(failure.error)).toString();
  return { queue: failure.queue, error, parkedAt: failure.parkedAt, group: groupIdOf(failure) };
});

export function parkedRoutes(api: Api): void {
  const turns = new OneAtATime<Queue>();

  api.get(PATH, (call) => failureQueuesOf(outlineOf(call.vhost(), api.management.statistics)));
  api.get(`${PATH}/:queue`, async (call) => {
    const queue = readableQueue(call);
    const only = await inGroup(queue, call.query.group);
    return browse(call, queue, { only, more: (message) => failureJson(failureOf(message, queue.name)) });
  });
  api.get(`${PATH}/:queue/groups`, async (call) => {
    const queue = readableQueue(call);
    await failures.prepare(queue);
    const groups = new ParkedGroups();
    for (const entry of queue.entries()) {
      const failure = failures.of(queue, entry);
      groups.add(failure, failure.group);
    }
    return { ...groupsJson(groups.largestFirst()), mark: markOf(queue) };
  });
  for (const action of ['replay', 'discard'] as const) {
    api.post(`${PATH}/:queue/${action}`, async (call) => {
      const selection = readSelection(await call.body());
      const queue = readableQueue(call);
      return turns.run(queue, queue.name, () => act(call, queue, action, selection));
    });
  }
}

async function inGroup(queue: Queue, group: string | undefined): Promise<IsChosen | undefined> {
  if (group === undefined) return undefined;
  await failures.prepare(queue);
  return (entry) => failures.of(queue, entry).group === group;
}

/** Only of those that are there now, so that a message which fails and is parked again does not go round. */
async function chosen(queue: Queue, { ids, group, mark }: Selection): Promise<IsChosen> {
  const isOld = upTo(queue, mark);
  const named = ids && new Set(ids.map((id) => seqOf(queue, id)));
  const isOfGroup = await inGroup(queue, group);
  return (entry) => isOld(entry) && (named?.has(entry.seq) ?? true) && (isOfGroup?.(entry) ?? true);
}

async function act(call: Call, queue: Queue, action: Action, selection: Selection): Promise<object> {
  const isChosen = await chosen(queue, selection);
  const session = call.session();
  const channel = session.openChannel(1);
  const tally = new Tally(action);
  const failed = new Set<Entry>();
  const heldAtFirst = queue.unackedCount;
  const mayRead = (): boolean => session.model.access.may(call.user, queue.vhost.name, 'read', queue.name);
  const { request, response } = call;
  const longCall = { request, response, isAllowed: () => call.isLoggedIn && mayRead() };
  return withProgress(
    longCall,
    () => tally.json(),
    async (signal) => {
      const pace = new Pace(selection.rate, session.model.clock, signal);
      for (let left = selection.limit; left > 0 && !channel.closed; await setImmediate()) {
        const most = Math.min(left, await pace.allowance());
        const batch = nextBatch(queue, most, (entry) => isChosen(entry) && !failed.has(entry));
        if (batch.length === 0) {
          const held = queue.unackedCount - heldAtFirst;
          const areBack = (): true | undefined => queue.unackedCount <= heldAtFirst || undefined;
          if (await outwaitReader(held, areBack, signal)) continue;
          break;
        }
        const done = new Set<Entry>();
        // All are read first, since a replayed message may push another out of this queue.
        const messages = action === 'replay' ? batch.map((entry) => queue.outgoing(entry)) : [];
        for (const [index, entry] of batch.entries()) {
          const message = messages[index];
          const problem = message && sendBack(channel, message, queue);
          (problem ? failed : done).add(entry);
          if (problem) tally.fail(problem);
        }
        await call.flushed();
        queue.purge((entry) => done.has(entry));
        tally.done += done.size;
        left -= batch.length;
        pace.spend(batch.length);
      }
      await call.flushed();
    },
  );
}

/** Each batch costs a pass over the queue, so a long queue gets long batches. */
function nextBatch(queue: Queue, most: number, wanted: IsChosen): Entry[] {
  const batch: Entry[] = [];
  const length = Math.min(most, Math.max(BATCH, queue.messageCount / 16));
  let bytes = 0;
  for (const entry of queue.entries()) {
    if (batch.length >= length || bytes > BATCH_BYTES) break;
    if (!wanted(entry)) continue;
    bytes += entry.bodySize;
    batch.push(entry);
  }
  return batch;
}
