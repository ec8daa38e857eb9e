import { existsSync, watch } from 'node:fs';

const SETTINGS = /^application(-.+)?\.(ya?ml|properties)$/i;
/** An editor saves a file in several steps. */
const QUIET = 100;

/** Calls `changed` when a settings file of the working directory has changed, until the result is called. */
export function watchSettings(changed: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const watchers = ['.', 'config'].filter(existsSync).map((folder) =>
    watch(folder, (_event, name) => {
      if (!name || !SETTINGS.test(name)) return;
      clearTimeout(timer);
      timer = setTimeout(changed, QUIET);
    }),
  );
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}
