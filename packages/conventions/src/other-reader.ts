/** RabbitMQ gives a reader about ten messages a millisecond, so this leaves room. */
const PATIENCE = { least: 3000, eachMessage: 0.5 };
const ASK_EVERY = 100;

/**
 * A listing holds all that it has read until it ends, and a replay beside it finds the queue empty. This asks again for
 * as long as a reader may need to give `held` messages back.
 */
export async function outwaitReader<T>(
  held: number,
  ask: () => T | undefined | Promise<T | undefined>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const deadline = performance.now() + PATIENCE.least + PATIENCE.eachMessage * held;
  while (held > 0 && performance.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY));
    if (signal?.aborted) break;
    const found = await ask();
    if (found !== undefined) return found;
  }
  return undefined;
}
