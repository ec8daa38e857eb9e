import type { Definition } from '#context';
import { connectionOf } from './listeners/discovery.js';

/** The name that `@OnConnection` gives to a bean's method or class. */
export function connectionOfBean({ origin, type }: Definition): string | undefined {
  const declaring = origin?.owner.type ?? type;
  return declaring && connectionOf(declaring, origin?.member);
}
