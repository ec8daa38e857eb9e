import { getHeapStatistics } from 'node:v8';
import { keySpelling } from '#conventions';
import { ApiError } from '../http/errors.js';

const MIB = 2 ** 20;

/** RabbitMQ takes 10 MB. Parsed, a text can be twenty times its size. */
export const MOST_DEFINITIONS_BYTES: number = Math.min(32 * MIB, Math.floor(getHeapStatistics().heap_size_limit / 32));

/** The heap that one object takes at the height of an import, as measured, with some to spare. */
const HEAP_BY_SECTION = new Map([
  ['vhosts', 16_000],
  ['queues', 5000],
  ['exchanges', 5000],
]);
const HEAP_OF_OTHERS = 2000;

/** A small file can name more queues than there is memory for, and running out would end the process. */
export function requireRoom(definitions: object): void {
  let needed = 0;
  for (const [key, list] of Object.entries(definitions)) {
    if (Array.isArray(list)) needed += list.length * (HEAP_BY_SECTION.get(keySpelling(key)) ?? HEAP_OF_OTHERS);
  }
  const free = getHeapStatistics().total_available_size;
  if (needed <= free) return;
  const problem = `The definitions need about ${Math.ceil(needed / MIB)} MiB of heap, and ${Math.floor(free / MIB)} are free.`;
  throw new ApiError(413, 'payload_too_large', `${problem} Give Node more with --max-old-space-size.`);
}
