import { invalidOption, messageOf, OptionSpec, optionKinds, readOption } from '#client';
import { parseDuration } from '#conventions';

/** When a job runs. */
export interface Timing {
  /** Six fields as in Spring, with the seconds first, or five as in Unix. Give this or `fixedRate`. */
  cron?: string;
  /** The time zone of `cron`, such as `Europe/Berlin`. Default: the machine's. */
  zone?: string;
  /** Milliseconds from one tick to the next. The first comes that long after the first start. Give this or `cron`. */
  fixedRate?: number | string;
}

export interface Rule {
  /** It differs whenever the ticks do. */
  readonly text: string;
  /** The first tick after `now`. `last` is an earlier tick, or else `now`. */
  next(now: number, last: number): number;
}

const LONGEST_SPAN = 100 * 365 * 86_400_000;

/** Unlike a timer's, it may pass 24 days. */
export const longDuration: optionKinds.OptionKind = {
  expected: 'a duration of 1 ms or more, in milliseconds or like "5m"',
  read(value: unknown): number | undefined {
    const span = typeof value === 'string' ? parseDuration(value) : value;
    return typeof span === 'number' && span >= 1 && span <= LONGEST_SPAN ? Math.ceil(span) : undefined;
  },
};

const RATE = new OptionSpec(longDuration, undefined, 'The time between ticks');
const TEXT = new OptionSpec(optionKinds.text, undefined, 'A cron expression');
/** For a pattern whose ticks have run out, and for Spring's `-`. */
const NEVER = Date.UTC(9999, 0);

async function cronRule(pattern: string, zone: string | undefined, site: string): Promise<Rule> {
  if (pattern === '-') return { text: pattern, next: () => NEVER };
  const { Cron } = await import('croner');
  try {
    const fields = pattern.split(/\s+/);
    const isSprings = fields.length === 6;
    if (pattern.includes(':')) throw new Error('it is a date');
    // Spring's week starts on Monday.
    if (isSprings) fields[5] = fields[5]?.replace('*/', '1-7/') as string;
    const cron = new Cron(fields.join(' '), {
      timezone: zone,
      mode: '5-or-6-parts',
      // Spring wants both the day of the month and that of the week to match, and Unix either.
      domAndDow: isSprings,
      // For Spring's `0/15`.
      sloppyRanges: true,
      fixedTimeRule: 'no-wildcard',
    });
    if (!cron.nextRun()) throw new Error('no day matches it');
    return { text: `${pattern} ${zone ?? ''}`.trim(), next: (now) => cron.nextRun(new Date(now))?.getTime() ?? NEVER };
  } catch (cause) {
    throw invalidOption(
      `${site}: the cron '${pattern}'${zone ? ` in ${zone}` : ''} cannot be used: ${messageOf(cause)}`,
    );
  }
}

export async function ruleOf({ cron, zone, fixedRate }: Timing, site: string): Promise<Rule> {
  if ((cron === undefined) === (fixedRate === undefined) || (zone !== undefined && cron === undefined))
    throw invalidOption(`${site}: @Scheduled takes either cron, with or without zone, or fixedRate.`);
  if (cron !== undefined)
    return cronRule((readOption(TEXT, cron, `${site}: cron`) as string).trim(), zone?.trim() || undefined, site);
  const rate = readOption(RATE, fixedRate, `${site}: fixedRate`) as number;
  return { text: `every ${rate} ms`, next: (now, last) => last + rate * (Math.floor((now - last) / rate) + 1) };
}
