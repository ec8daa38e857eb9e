import { expect, test } from 'vitest';
import { z } from 'zod';
import { contract } from '#client';

const valid = { name: 'Placed', exchange: 'orders', routingKey: 'order.placed', payload: z.object({}) };

test.for<[object, string]>([
  [{ name: '' }, 'needs a name'],
  [{ exchange: undefined }, 'Contract Placed: exchange must be a name or an Exchange, not undefined'],
  [{ routingKey: 7 }, 'routingKey must be text'],
  [{ routingKey: 'order.*' }, 'without * or #'],
  [{ payload: { id: z.number() } }, 'payload must be a Standard Schema, a class or [Class]'],
  [{ payload: [z.number()] }, 'payload must be'],
  [{ reply: () => 1 }, 'reply must be'],
  [{ version: 1.5 }, 'version must be a whole number'],
  [{ version: 2, upgrade: {} }, 'upgrade must be a function'],
  [{ upgrade: () => ({}) }, 'version must be at least 2'],
  [{ verison: 2 }, 'verison'],
])('a contract with %o is refused', ([wrong, message]) => {
  expect(() => contract({ ...valid, ...wrong })).toThrow(message);
});
