import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { examples } from '../help.js';
import { report } from '../output/print.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi, path } from '../remote/management-api.js';

interface UserOptions extends RemoteOptions {
  password?: string;
  tags?: string;
  replace?: boolean;
}

interface PermissionOptions extends RemoteOptions {
  configure?: string;
  write?: string;
  read?: string;
}

export function register(program: Command): void {
  const add = program.command('add').description('add a vhost, a user or permissions');
  const vhost = remoteCommand(add, 'vhost <name>', 'add a vhost; one that exists is left as it is')
    .option('--description <text>', 'what it is for')
    .action(addVhost);
  const user = remoteCommand(add, 'user <name>', 'add a user; the password is asked for, or read from stdin')
    .option('--password <password>', 'give it here, where other users of the machine can see it')
    .option('--tags <tags>', 'any of management, policymaker, monitoring and administrator, with commas')
    .option('--replace', 'set the password, and any tags, of a user who exists')
    .action(addUser);
  const permissions = remoteCommand(
    add,
    'permissions <user>',
    'let a user into a vhost: fully, or by the patterns given',
  )
    .option('--configure <regex>', 'names that the user may declare and delete')
    .option('--write <regex>', 'names that the user may publish and bind to')
    .option('--read <regex>', 'names that the user may consume and bind from')
    .action(addPermissions);
  const lines = new Map([
    [vhost, 'springhare add vhost shop'],
    [user, 'springhare add user billing --tags management < password.txt'],
    [permissions, "springhare add permissions billing --vhost shop --read '^orders'"],
  ]);
  for (const [command, line] of lines) examples(command, [line]);
  examples(add, [...lines.values()]);
}

async function addVhost(name: string, options: RemoteOptions & { description?: string }): Promise<void> {
  const api = new ManagementApi(options);
  const created = !(await api.find(path`/vhosts/${name}`));
  if (created) await api.send('PUT', path`/vhosts/${name}`, { body: { description: options.description } });
  await report(options, created ? `Added vhost '${name}'.` : `Vhost '${name}' exists already.`, { name, created });
}

async function addUser(name: string, options: UserOptions): Promise<void> {
  const api = new ManagementApi(options);
  const existing = await api.find<{ tags: string[] }>(path`/users/${name}`);
  if (existing && !options.replace)
    throw new Error(`User '${name}' exists already. Add --replace to set a new password.`);
  const password = options.password ?? (await readPassword(name));
  if (password === '') throw new Error('The password is empty.');
  await api.send('PUT', path`/users/${name}`, { body: { password, tags: options.tags ?? existing?.tags ?? [] } });
  await report(options, `${existing ? 'Changed' : 'Added'} user '${name}'.`, { name, created: !existing });
}

async function readPassword(user: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  const noEcho = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: noEcho, terminal: true });
  process.stderr.write(`Password for ${user}: `);
  try {
    return await terminal.question('');
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

async function addPermissions(user: string, options: PermissionOptions): Promise<void> {
  const api = new ManagementApi(options);
  // Whoever narrows one pattern does not mean to leave the other two wide open.
  const rest = (options.configure ?? options.write ?? options.read) === undefined ? '.*' : '';
  const { configure = rest, write = rest, read = rest } = options;
  await api.get(path`/users/${user}`, `user '${user}'`);
  await api.get(path`/vhosts/${api.vhost}`);
  await api.send('PUT', path`/permissions/${api.vhost}/${user}`, { body: { configure, write, read } });
  const sentence = `In vhost '${api.vhost}', '${user}' may configure '${configure}', write '${write}' and read '${read}'.`;
  await report(options, sentence, { user, vhost: api.vhost, configure, write, read });
}
