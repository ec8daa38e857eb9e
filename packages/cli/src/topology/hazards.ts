// Each function gives the reasons why going on could lose a message, and the way forward.
import { type Connection, DELAYED_TYPE, type Exchange, type Queue } from '#client';
import { MOVE_PREFIX, patternMatches, printableLine } from '#conventions';
import { counted } from '../output/print.js';
import { ApiError, type ManagementApi } from '../remote/management-api.js';
import { TAIL_PREFIX } from '../remote/tail-queue.js';
import { bindingsTo } from './bindings.js';
import type { BrokerState, ListedQueue } from './broker-state.js';
import { outsideUsers } from './clients.js';
import { asListedQueue } from './conflicts.js';
import { holdingQueueFor } from './holding-queue.js';
import { APPLY_PREFIX } from './names.js';
import { type QueueRules, rulesOf } from './policies.js';
import { type Upstream, upstreamOfExchange, upstreamOfQueue } from './upstream.js';

/** A TTL under this could run out before a move is finished and consumers are back. */
const SHORT_LIFE = 3_600_000;
/** Each interruption costs the messages on their way one delivery. */
const FEWEST_DELIVERIES = 3;

export interface Backlog {
  readonly messages: number;
  /** `undefined` if the broker does not say. */
  readonly bytes: number | undefined;
}

export class Refusal extends Error {
  constructor(reasons: readonly string[], outcome: string) {
    super([...reasons, outcome].map(printableLine).join('\n'));
  }
}

const listed = (names: readonly string[]): string => names.map((name) => `'${name}'`).join(', ');

/** Whether the new queue would soon drop messages that the old one keeps. */
export function shortensLife(old: QueueRules, next: QueueRules): boolean {
  return next.ttl < Math.min(old.ttl, SHORT_LIFE) || next.expires < Math.min(old.expires, SHORT_LIFE);
}

export function fitHazards(name: string, old: QueueRules, next: QueueRules, { messages, bytes }: Backlog): string[] {
  if (messages === 0) return [];
  const holds = `Queue '${name}' holds ${counted(messages, 'message')}`;
  const cure = 'Let its consumers work them off first, or raise';
  if (messages > next.maxLength) return [`${holds}, and its new limit is ${next.maxLength}. ${cure} the limit.`];
  if ((bytes ?? Infinity) > next.maxBytes) {
    const size = bytes === undefined ? 'a size that the broker does not tell yet' : counted(bytes, 'byte');
    return [`${holds} of ${size}, and its new limit is ${counted(next.maxBytes, 'byte')}. ${cure} the limit.`];
  }
  if (!shortensLife(old, next)) return [];
  return [`${holds}, which its new TTL or expiry could drop during the move. ${cure} that to an hour.`];
}

export async function feederHazards(connection: Connection, { feeders }: Upstream, target: string): Promise<string[]> {
  const counts = await Promise.all(feeders.map((name) => connection.checkQueue(name)));
  return counts
    .filter(({ messageCount }) => messageCount > 0)
    .map(
      ({ name, messageCount }) =>
        `Queue '${name}' holds ${counted(messageCount, 'message')} that it could dead-letter toward ${target} while ` +
        'that is absent. Apply when it is empty.',
    );
}

function holdingHazards(old: ListedQueue, next: ListedQueue, state: BrokerState, messages: number): string[] {
  const holding = asListedQueue(holdingQueueFor(old, next, state), state);
  const { ttl, expires, maxLength, maxBytes, overflow, deliveryLimit } = rulesOf(holding, state);
  const dropsAtLimit = Math.min(maxLength, maxBytes) < Infinity && overflow !== 'reject-publish';
  const isTooSmall = maxLength <= messages || maxBytes <= Number(old.message_bytes ?? 0);
  if (Math.min(ttl, expires) === Infinity && !dropsAtLimit && !isTooSmall && deliveryLimit >= FEWEST_DELIVERIES)
    return [];
  return [
    `A policy would limit or expire the messages of '${old.name}' while they wait in '${holding.name}'. ` +
      `Keep it from the names that start with '${MOVE_PREFIX}', by its pattern or by a policy of higher priority.`,
  ];
}

export async function queueHazards(connection: Connection, wanted: Queue, state: BrokerState): Promise<string[]> {
  const { name } = wanted;
  const old = state.queues.get(name) as ListedQueue;
  const next = asListedQueue(wanted, state);
  if (old.exclusive || old.auto_delete)
    return [`Queue '${name}' goes when its consumer does, so it cannot be moved. Stop its application, or delete it.`];
  if (![old, next].every(({ type }) => type === 'classic' || type === 'quorum'))
    return [`Queue '${name}' can be changed only between classic and quorum. Give the new queue another name.`];

  const { messageCount, consumerCount } = await connection.checkQueue(name);
  const rules = rulesOf(old, state);
  const backlog = { messages: messageCount, bytes: Number(old.message_bytes ?? 0) };
  const reasons = [
    ...fitHazards(name, rules, rulesOf(next, state), backlog),
    ...holdingHazards(old, next, state, messageCount),
    ...(await feederHazards(connection, upstreamOfQueue(name, state), `queue '${name}'`)),
  ];
  if (consumerCount > 0) {
    const count = counted(consumerCount, 'consumer');
    reasons.push(`Queue '${name}' has ${count}, which would take messages out of turn. Stop its listeners first.`);
  }
  if (messageCount > 0 && rules.deliveryLimit < FEWEST_DELIVERIES) {
    reasons.push(
      `Queue '${name}' has a delivery limit of ${rules.deliveryLimit}, so an interrupted move could drop messages. ` +
        'Let its consumers empty it first.',
    );
  }
  if (Number(old.messages_dlx) > 0)
    reasons.push(`Queue '${name}' keeps dead letters that no queue has taken. Give them a route, or room, first.`);
  return reasons;
}

export async function exchangeHazards(
  connection: Connection,
  { name }: Exchange,
  state: BrokerState,
): Promise<string[]> {
  if (state.exchanges.get(name)?.type === DELAYED_TYPE) {
    return [
      `Exchange '${name}' keeps delayed messages itself, and they would go with it. Delete it once none is waiting.`,
    ];
  }
  const vanishing = bindingsTo(state.bindings, 'exchange', name)
    .map(({ source }) => source)
    .filter((source) => state.exchanges.get(source)?.auto_delete);
  return [
    ...vanishing.map((source) => `The auto-delete exchange '${source}' could go with '${name}'. Unbind them first.`),
    ...(await feederHazards(connection, upstreamOfExchange(name, state), `exchange '${name}'`)),
  ];
}

async function hasAlarm(api: ManagementApi): Promise<boolean> {
  return api.get('/health/checks/alarms').then(
    () => false,
    (error: unknown) => (error instanceof ApiError && error.status === 503 ? true : Promise.reject(error)),
  );
}

/** What stands against any replacement in this vhost. */
export async function vhostHazards(api: ManagementApi, state: BrokerState, dropTemporary: boolean): Promise<string[]> {
  const { name, tags } = await api.get<{ name: string; tags: string | string[] }>('/whoami');
  if (!tags.includes('administrator')) {
    return [
      `Replacing a queue or an exchange holds senders off by their permissions, and '${name}' is no administrator. ` +
        'Run this as one.',
    ];
  }
  const reasons: string[] = [];
  if (await hasAlarm(api)) reasons.push('The broker has a memory or disk alarm, and takes no message. End that first.');
  for (const { pattern } of [...state.policies, ...state.operatorPolicies]) {
    if (patternMatches(pattern, '') !== undefined) continue;
    reasons.push(
      `Only the broker can read the policy pattern '${pattern}', so the limits of the new queues are unknown. ` +
        'Write it in plainer syntax.',
    );
  }
  const outsiders = await outsideUsers(api);
  if (outsiders.length > 0) {
    reasons.push(
      `The broker does not keep the permissions of ${listed(outsiders)}, so their sends cannot be held off. ` +
        'Stop those clients first.',
    );
  }
  const temporary = [...state.queues.values()]
    .filter((queue) => queue.exclusive || queue.auto_delete)
    .map((queue) => queue.name)
    .filter((queue) => !queue.startsWith(TAIL_PREFIX) && !queue.startsWith(APPLY_PREFIX));
  if (temporary.length > 0 && !dropTemporary) {
    reasons.push(
      `The vhost's connections must be closed, which deletes the temporary queues ${listed(temporary)} with their ` +
        'messages. Stop their applications, or add --drop-temporary.',
    );
  }
  return reasons;
}
