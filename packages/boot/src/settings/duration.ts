import { optionKinds } from '#client';

const ISO_DURATION = /^P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/i;

/** Rewrites an ISO 8601 duration, such as `PT1M`, in seconds: `60s`. */
export function fromIsoDuration(text: string): string | undefined {
  const [iso, days = 0, hours = 0, minutes = 0, seconds = 0] = ISO_DURATION.exec(text) ?? [];
  return iso && `${((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)}s`;
}

export function readDuration(text: string): number | undefined {
  return optionKinds.duration().read(fromIsoDuration(text) ?? text) as number | undefined;
}
