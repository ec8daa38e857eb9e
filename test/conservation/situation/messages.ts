const MiB = 2 ** 20;
export const LARGEST_BODY = 8 * MiB;

/** What a message can make its handler do, other than succeed. Only a guilty one may be parked. */
const TROUBLES = {
  'fails-once': { chance: 35, most: 4 },
  fails: { chance: 45, most: 3, guilty: true },
  'is-refused': { chance: 20, most: 3, guilty: true },
  requeues: { chance: 12, most: 2, guilty: true },
  crawls: { chance: 12, most: 4, needsAckTimeout: true },
  'hangs-once': { chance: 6, most: 1, needsAckTimeout: true },
  hangs: { chance: 14, most: 2, guilty: true, needsAckTimeout: true },
  kills: { chance: 16, most: 2, guilty: true },
  'kills-soon': { chance: 6, most: 1, guilty: true },
  'half-commits': { chance: 4, most: 2, guilty: true },
};

export const isGuilty = ({ behaviour }) => TROUBLES[behaviour]?.guilty === true;
export const anyThat = (messages, ...behaviours) => messages.list.some((it) => behaviours.includes(it.behaviour));
export const needAckTimeout = (messages) => messages.list.some((it) => TROUBLES[it.behaviour]?.needsAckTimeout);

function behavioursOf(dice, count, { heavy, realTime }) {
  const allCrawl = dice.has('crawls', 8) && !heavy && (count <= 30 || !realTime);
  const behaviours = Array(count).fill(allCrawl ? 'crawls' : 'succeeds');
  for (const [name, { chance, most, needsAckTimeout }] of Object.entries<any>(TROUBLES)) {
    const places = Array.from({ length: dice.between(1, most) }, () => dice.below(dice.pick([count, 5])) % count);
    if (dice.has(name, chance) && !(heavy && needsAckTimeout)) for (const place of places) behaviours[place] = name;
  }
  if (dice.has('many-refused', 5) && !heavy) {
    for (let place = 0; place < count; place += 3)
      if (behaviours[place] === 'succeeds') behaviours[place] = 'is-refused';
  }
  return behaviours;
}

export const messages = {
  generate(dice, { realTime }) {
    const usual = dice.between(3, 20);
    const backlog = dice.pick([60, 100, 300, 400]);
    const [heavy, many] = [dice.percent(50) && dice.has('heavy', 1), dice.has('backlog', 10)];
    const count = heavy ? 20 : many ? backlog : usual;
    const packed = dice.has('packed', 10) && !heavy;
    const sizes = dice.has('large', 10) && !many && !packed ? [0, 5000, 140_000, 400_000] : [0, 20, 300];
    const list = behavioursOf(dice, count, { heavy, realTime }).map((behaviour, id) => ({
      id,
      behaviour,
      size: heavy ? LARGEST_BODY : sizes[(id * 7) % sizes.length],
    }));
    return { list, heavy, packed, rich: dice.has('properties', 50), longHeader: dice.has('long-header', 3) };
  },

  describe({ list, packed, rich, longHeader }) {
    const troubles = Object.keys(TROUBLES).flatMap((name) => {
      const ids = list.filter(({ behaviour }) => behaviour === name).map(({ id }) => `#${id}`);
      return ids.length === 0 ? [] : `${name}: ${ids.length > 6 ? `${ids.length} of them` : ids.join(' ')}`;
    });
    return [
      `${list.length} of up to ${Math.max(...list.map(({ size }) => size))} bytes`,
      packed && 'packed in fives',
      rich && 'with many properties and headers',
      longHeader && 'with a 64-bit header',
      ...troubles,
    ]
      .filter(Boolean)
      .join('; ');
  },
};
