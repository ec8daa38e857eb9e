import { cpSync, existsSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { succeed } from './shell.js';

/** Packing runs the build, which would pull `dist` from under the other tests. So it is done on a copy. */
async function copyCheckout(folder: string): Promise<void> {
  const files = await succeed(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], '.');
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(folder, file));
}

/** Makes a tarball in an empty folder, and gives its path. */
export async function pack(folder: string): Promise<string> {
  await copyCheckout(folder);
  symlinkSync(realpathSync('node_modules'), join(folder, 'node_modules'), 'junction');
  await succeed(['npm', 'pack'], folder);
  return join(folder, readdirSync(folder).find((name) => name.endsWith('.tgz'))!);
}

/** Makes a repository in an empty folder, and gives its URL. */
export async function commit(folder: string): Promise<string> {
  await copyCheckout(folder);
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=Snapshot']])
    await succeed([...git, ...args], folder);
  return `git+${pathToFileURL(folder)}`;
}
