import type { ParkedFailure } from './parking.js';

const COMPARED_LENGTH = 200;
const STATUS_BEFORE = /(status|code|http)\W{0,3}$/i;

/** Parked messages that failed on one queue, with errors that differ only in numbers, ids and addresses. */
export interface ParkedGroup {
  /** The same in every listing, and on every broker. */
  id: string;
  queue: string | undefined;
  /** The first line of their error, with `…` where they differ. Empty if they have none. */
  error: string;
  count: number;
  /** When the first and the last were parked, of those that say. */
  firstAt: Date | undefined;
  lastAt: Date | undefined;
}

export type GroupedFailure = Pick<ParkedFailure, 'queue' | 'error' | 'parkedAt'>;

export function firstLineOf(error = ''): string {
  return error.slice(0, COMPARED_LENGTH).split(/[\r\n]/, 1)[0] as string;
}

/** A status code stays, since a 404 and a 503 want different cures. */
function patternOf(line: string): string {
  return line.replace(/[\w@-]+(?:\.[\w@-]+)*/g, (word, at: number) =>
    !/[\d@]/.test(word) || (/^\d{3}$/.test(word) && STATUS_BEFORE.test(line.slice(0, at))) ? word : '…',
  );
}

/** Two rounds of FNV-1a. Sixteen hex digits leave no real chance that a discard takes another group along. */
export function groupIdOf({ queue = '', error }: GroupedFailure): string {
  const text = `${queue}\n${patternOf(firstLineOf(error))}`;
  let [low, high] = [0x811c9dc5, 0x01000193];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ (low >>> 13), 0x01000193);
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('');
}

export class ParkedGroups {
  private readonly byId = new Map<string, ParkedGroup & { isMixed: boolean }>();

  add(failure: GroupedFailure, id: string = groupIdOf(failure)): void {
    const { queue, parkedAt } = failure;
    const group = this.byId.get(id);
    if (!group) {
      const error = firstLineOf(failure.error);
      this.byId.set(id, { id, queue, error, count: 1, firstAt: parkedAt, lastAt: parkedAt, isMixed: false });
      return;
    }
    group.count++;
    group.isMixed ||= firstLineOf(failure.error) !== group.error;
    if (!parkedAt) return;
    if (!group.firstAt || parkedAt.getTime() < group.firstAt.getTime()) group.firstAt = parkedAt;
    if (!group.lastAt || parkedAt.getTime() > group.lastAt.getTime()) group.lastAt = parkedAt;
  }

  largestFirst(): ParkedGroup[] {
    return Array.from(this.byId.values(), ({ isMixed, ...group }) => ({
      ...group,
      error: isMixed ? patternOf(group.error) : group.error,
    })).sort((a, b) => b.count - a.count);
  }
}
