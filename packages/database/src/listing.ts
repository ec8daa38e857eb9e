import { OptionSpec, optionKinds, readOption } from '#client';

export interface ListOptions {
  /** The most that are listed. Default: 100. */
  limit?: number;
}

const LIMIT = new OptionSpec(optionKinds.integer(1), 100, 'The most that are listed');

export function limitOf(options: ListOptions | undefined): number {
  return readOption(LIMIT, options?.limit ?? LIMIT.defaultValue, 'limit') as number;
}
