import { existsSync, type FSWatcher, watch } from 'node:fs';

const SETTINGS = /^application(-.+)?\.(ya?ml|properties)$/i;
/** An editor saves a file in several steps. */
const QUIET = 100;

/** Calls `changed` when a settings file of the working directory has changed, until the result is called. */
export function watchSettings(changed: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const notice = (): void => {
    clearTimeout(timer);
    timer = setTimeout(changed, QUIET);
  };
  const onEvent = (_event: string, name: string | null): void => {
    if (name && SETTINGS.test(name)) notice();
  };
  const watchConfig = (): FSWatcher | undefined => (existsSync('config') ? watch('config', onEvent) : undefined);
  let config = watchConfig();
  const top = watch('.', (event, name) => {
    if (name !== 'config') return onEvent(event, name);
    config?.close();
    config = watchConfig();
    notice();
  });
  return () => {
    clearTimeout(timer);
    top.close();
    config?.close();
  };
}
