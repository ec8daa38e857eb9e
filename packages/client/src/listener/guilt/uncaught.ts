let count: number | undefined;

/**
 * Returns the test of whether an exception has gone uncaught since this call. A program may answer one by closing in good
 * order, and for the message whose handler it cut short, that is a death all the same.
 */
export function watchForUncaught(): () => boolean {
  if (count === undefined) {
    count = 0;
    // A monitor changes nothing about what becomes of the process.
    process.on('uncaughtExceptionMonitor', () => {
      count = (count ?? 0) + 1;
    });
  }
  const before = count;
  return (): boolean => count !== before;
}
