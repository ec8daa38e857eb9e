import { optionKinds } from '#client';
import { parseDuration } from '#conventions';

const ISO_DURATION = /^([+-]?)P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(-?\d+(?:\.\d*)?)S)?)?$/i;
const FINE_DURATION = /^([+-]?\d+)([nu])s$/i;

/** Reads every form that Spring does: `500`, `5s`, `250us` and `PT1M`. */
export function millisecondsIn(text: string): number | undefined {
  const [iso, sign, days = 0, hours = 0, minutes = 0, seconds = 0] = ISO_DURATION.exec(text) ?? [];
  const total = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
  if (iso) return (sign === '-' ? -total : total) * 1000;
  const [, count, unit] = FINE_DURATION.exec(text) ?? [];
  return unit ? Number(count) / (unit.toLowerCase() === 'u' ? 1e3 : 1e6) : parseDuration(text);
}

export function readDuration(text: string): number | undefined {
  return optionKinds.duration().read(millisecondsIn(text)) as number | undefined;
}
