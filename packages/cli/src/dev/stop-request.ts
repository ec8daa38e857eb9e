const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const PARENT_CHECK_INTERVAL = 250;

/** Resolves on a signal, or when the npm script that started this process has gone. */
export function stopRequested(): Promise<undefined> {
  return new Promise((resolve) => {
    const stop = (): void => resolve(undefined);
    // The handlers stay, since one Ctrl+C may come twice: from the terminal, and passed on by npm.
    for (const signal of SIGNALS) process.on(signal, stop);
    if (!process.env.npm_lifecycle_event) return;
    // npm passes a signal to the script's shell, and some shells end without passing it on.
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stop(), PARENT_CHECK_INTERVAL).unref();
  });
}
