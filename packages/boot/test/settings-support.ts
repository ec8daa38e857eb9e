import { inspect } from 'node:util';
import { expect } from 'vitest';
import { type ApplicationOptions, loadSettings } from '#boot';
import { folderWith } from './support.js';

type Files = Record<string, string | Buffer>;

export async function load(files: Files, env = {}, code: ApplicationOptions = {}) {
  const settings = await loadSettings({ ...code, settings: { directory: folderWith(files), env } });
  return { ...settings, options: settings.connections.get('default')!, get: settings.properties.lookup };
}

/** The error as a log would show it, with its causes. */
export async function refusal(files: Files, env = {}): Promise<string> {
  const outcome = await load(files, env).catch((error) => error);
  expect(outcome).toMatchObject({ code: 'INVALID_SETTING' });
  return inspect(outcome);
}

/** A file with these lines under `spring.rabbitmq`. */
export const yml = (block: string) => ({
  'application.yml': `spring:\n  rabbitmq:\n${block.replace(/^/gm, '    ')}\n`,
});

export const props = (...lines: string[]) => ({
  'application.properties': lines.map((line) => `spring.rabbitmq.${line}\n`).join(''),
});

export const containing = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));
