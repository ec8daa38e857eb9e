import { randomBytes, randomUUID } from 'node:crypto';

/** As in Spring, any character opens and closes the range. */
const NUMBER = /^random\.(int|long)(?:\W(?:(-?\d{1,19}), *)?(-?\d{1,19})\W)?$/;

/** Spring's `random.uuid`, `random.value`, `random.int`, `random.long(10)`, `random.int[1,5]` and so on. */
export function randomValue(key: string): string | undefined {
  if (key === 'random.uuid') return randomUUID();
  if (key === 'random.value') return randomBytes(16).toString('hex');
  const [, type, least = '0', bound] = NUMBER.exec(key) ?? [];
  if (!type) return undefined;
  const random = BigInt(`0x${randomBytes(16).toString('hex')}`);
  if (bound === undefined) return String(BigInt.asIntN(type === 'int' ? 32 : 64, random));
  const count = BigInt(bound) - BigInt(least);
  return count > 0n ? String(BigInt(least) + (random % count)) : undefined;
}
