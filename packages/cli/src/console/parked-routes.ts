import { setTimeout } from 'node:timers/promises';
import {
  type Action,
  ApiError,
  failureJson,
  groupsJson,
  OneAtATime,
  type OutlineQueue,
  readJson,
  readSelection,
  type Selection,
  Tally,
  withProgress,
} from '#broker/management';
import { type ConnectionFactory, isQuorumQueue, messageOf, onlyThose } from '#client';
import { isParkingQueue } from '#conventions';
import { withConnection, withConnections } from '../remote/client.js';
import { currentQueue } from './contents.js';
import { messageJson, rangeIn } from './message-json.js';
import type { Operator } from './operator.js';
import { readQueue } from './outlines.js';
import { type ParkedReading, whyUnreadable } from './parked-reading.js';
import { ParkedReadings } from './parked-readings.js';
import type { Call, Routes } from './routes.js';

const PATH = '/springhare/parked/:vhost/:queue';
/** A classic parking queue up to this length is read again whenever its count changes. */
const SHORT_QUEUE = 2000;
const SETTLING = { tries: 5, pause: 100 };
const VERIFY_EVERY = 1000;
const QUORUM_NOTE =
  'Reading a quorum queue replaces each message by a copy, in the same order. One that is parked meanwhile may get ahead of them.';

const DEAD_LETTER_NOTE = 'Reading takes the messages for a moment, and puts them back in order, marked as redelivered.';

const keyOf = ({ param }: Call): string => JSON.stringify([param('vhost'), param('queue')]);

/** Parked messages on RabbitMQ, through the client that `RabbitAdmin` and the command line use. */
export function parkedRoutes(routes: Routes): void {
  const turns = new OneAtATime<string>();
  const readings = new WeakMap<Operator, ParkedReadings>();
  const readingsOf = ({ operator }: Call): ParkedReadings =>
    readings.get(operator) ?? (readings.set(operator, new ParkedReadings()).get(operator) as ParkedReadings);
  const readingOf = (call: Call): ParkedReading | undefined => readingsOf(call).of(keyOf(call));

  /** The fingerprints of the messages that the user has been shown, or asked about. */
  function countedFor(call: Call, { ids, mark }: Selection): string[] | undefined {
    if (ids || mark === undefined) return ids;
    const counted = readingsOf(call).countedBy(keyOf(call), mark);
    if (!counted) throw new ApiError(409, 'conflict', 'That count is too old. Close this, and ask again.');
    return counted;
  }

  async function requireReadable(call: Call): Promise<void> {
    const requireFree = (): void => turns.requireFree(keyOf(call), call.param('queue'));
    requireFree();
    const refusal = whyUnreadable(await settledQueue(call));
    requireFree();
    if (refusal) throw new ApiError(409, 'conflict', refusal);
  }

  function startReading(call: Call): ParkedReading {
    const { operator, param } = call;
    const queue = param('queue');
    const reading = readingsOf(call).start(keyOf(call));
    const read = ({ parts }: ConnectionFactory): Promise<void> =>
      parts.parked.each(queue, { from: queue, keepsOrder: true }, (parked) => reading.add(parked));
    void turns
      .run(keyOf(call), queue, () => withConnections(operator.optionsIn(param('vhost')), read))
      .catch((error: unknown) => Object.assign(reading, { error: messageOf(error) }))
      .finally(() => reading.end());
    return reading;
  }

  routes.addForRabbitMq('GET', `${PATH}/groups`, async (call) => {
    const wasBusy = turns.isBusy(keyOf(call));
    const queue = await (wasBusy ? currentQueue(call) : settledQueue(call));
    // While one of us holds its messages, the queue's counts say nothing.
    const isFree = !wasBusy && !turns.isBusy(keyOf(call));
    const { ready, type } = queue;
    const none = groupsJson([]);
    const refusal = isFree && whyUnreadable(queue);
    if (refusal) return { ...none, reading: { state: 'refused', note: refusal, ready } };
    let reading = readingOf(call);
    const isStale = !reading || (!reading.error && reading.count !== ready && ready <= SHORT_QUEUE);
    // Any other queue is only thought to hold dead letters, and its consumer may just be away.
    const isParking = isParkingQueue(queue.name);
    if (isFree && isStale && ((type === 'classic' && isParking) || ready === 0)) reading = startReading(call);
    const note = reading?.error ?? (type === 'quorum' ? QUORUM_NOTE : isParking ? undefined : DEAD_LETTER_NOTE);
    if (!reading)
      return { ...none, reading: { state: 'unread', note: isFree ? note : 'Somebody is working on it.', ready } };
    if (reading.at === undefined) return { ...none, reading: { state: 'running', read: reading.count, ready } };
    return {
      ...(reading.error ? none : groupsJson(reading.groups)),
      mark: reading.mark,
      reading: { state: 'done', note, at: reading.at, ready },
    };
  });
  routes.addForRabbitMq('POST', `${PATH}/read`, async (call) => {
    await requireReadable(call);
    startReading(call);
  });
  routes.addForRabbitMq('GET', PATH, async (call) => {
    // The broker refuses this to a user who may no longer enter the vhost.
    await readQueue(call.operator.api, call.param('vhost'), call.param('queue'));
    const { id, group } = call.query;
    const { samples = [], groups = [], count = 0, answered, at } = readingOf(call) ?? {};
    const asked = `${at} ${call.request.url}`;
    if (samples.length > 0 && !answered?.has(asked)) await requireReadPermission(call);
    answered?.add(asked);
    const chosen = samples.filter(
      (sample) => (id ?? sample.id) === sample.id && (group ?? sample.group) === sample.group,
    );
    const { offset, limit } = rangeIn(call.query);
    const items = chosen.slice(offset, offset + limit).map((sample, index) => ({
      ...messageJson(sample.parked.message, call.query),
      ...failureJson(sample.parked),
      ...{ id: sample.id, position: offset + index, redelivered: false },
    }));
    const counted = group === undefined ? count : (groups.find((each) => each.id === group)?.count ?? 0);
    return { total: chosen.length, counted, offset, items };
  });
  for (const action of ['replay', 'discard'] as const) {
    routes.addForRabbitMq('POST', `${PATH}/${action}`, async (call) => {
      const selection = readSelection(await readJson(call.request));
      const counted = countedFor(call, selection);
      await requireReadable(call);
      const reading = readingOf(call);
      const onTaken = (id: string): void => reading?.remove(id);
      try {
        return await turns.run(keyOf(call), call.param('queue'), () => act(call, action, selection, counted, onTaken));
      } finally {
        if (!selection.ids && reading && !turns.isBusy(keyOf(call))) startReading(call);
      }
    });
  }
}

/** This question needs the permission, and touches no message. It leaves a line in RabbitMQ's log, so it is not polled. */
async function requireReadPermission({ operator, param }: Call): Promise<void> {
  await withConnection(operator.optionsIn(param('vhost')), (connection) => isQuorumQueue(connection, param('queue')));
}

/** A quorum queue counts each message that a reading holds as a consumer, and for a moment after it. */
async function settledQueue(call: Call): Promise<OutlineQueue> {
  for (let tries = 1; ; tries++) {
    const queue = await currentQueue(call);
    if (queue.type !== 'quorum' || queue.consumers === 0 || tries === SETTLING.tries) return queue;
    await setTimeout(SETTLING.pause);
  }
}

async function act(
  call: Call,
  action: Action,
  selection: Selection,
  counted: string[] | undefined,
  onTaken: (id: string) => void,
): Promise<object> {
  const { operator, request, response, param } = call;
  const { ids, group, limit, rate } = selection;
  const queue = param('queue');
  const tally = new Tally(action);
  const options = {
    ...{
      from: queue,
      group,
      limit,
      keepsOrder: true,
      ...(rate < Infinity && { rate }),
      ...(counted && { filter: onlyThose(counted) }),
    },
    onProgress: (done: number): void => void Object.assign(tally, { done }),
    onFailure: (error: unknown): void => tally.fail(messageOf(error)),
  };
  const verifying = setInterval(() => operator.verify().catch(() => undefined), VERIFY_EVERY);
  const work = async (signal: AbortSignal): Promise<void> => {
    await withConnections(operator.optionsIn(param('vhost')), ({ parts }) =>
      parts.parked[action](queue, { ...options, signal }),
    );
    if (tally.failed === 0 && !signal.aborted) for (const id of ids ?? []) onTaken(id);
  };
  return withProgress({ request, response, isAllowed: () => !operator.ended }, () => tally.json(), work).finally(() =>
    clearInterval(verifying),
  );
}
