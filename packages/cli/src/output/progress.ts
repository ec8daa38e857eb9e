import { printableLine } from '#conventions';

const QUIET_AT_FIRST = 1000;
const TERMINAL_PERIOD = 200;
const LOG_PERIOD = 5000;

export interface Progress {
  done: number;
  total?: number | undefined;
}

/** Shows on stderr how `work` is going, once it has taken a second: in place on a terminal, and in lines elsewhere. */
export async function withProgress<T>(
  label: string,
  work: (progress: Progress) => Promise<T>,
  progress: Progress = { done: 0 },
): Promise<T> {
  const { stderr } = process;
  const start = Date.now();
  const clear = stderr.isTTY ? '\r\x1b[K' : '';
  let shown = false;
  const show = (): void => {
    const counts = [progress.done, progress.total].flatMap((count) => count?.toLocaleString('en-US') ?? []);
    const state = progress.done || progress.total ? ` ${counts.join(' of ')}` : '';
    const seconds = Math.round((Date.now() - start) / 1000);
    stderr.write(`${clear}${printableLine(label)}${state} (${seconds} s)${stderr.isTTY ? '' : '\n'}`);
    shown = true;
    timer = setTimeout(show, stderr.isTTY ? TERMINAL_PERIOD : LOG_PERIOD);
  };
  let timer = setTimeout(show, QUIET_AT_FIRST);
  try {
    return await work(progress);
  } finally {
    clearTimeout(timer);
    if (shown) stderr.write(clear);
  }
}
