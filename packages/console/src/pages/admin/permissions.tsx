import { KeyRound } from 'lucide';
import type { VNode } from 'preact';
import { type ApiError, read, request } from '../../api/client.js';
import { SLOWLY, usePoll } from '../../api/poll.js';
import type { Connection, Named } from '../../api/types.js';
import { plural } from '../../text/format.js';
import { path } from '../../text/url.js';
import { confirmFirst } from '../../ui/dialog.js';
import { Input, Select } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { Records } from './records.js';

type Permission = Record<'user' | 'vhost' | 'configure' | 'write' | 'read', string>;

const RIGHTS = [
  {
    field: 'configure',
    title: 'Configure',
    hint: 'A regular expression for the names that the user may declare and delete.',
  },
  { field: 'write', title: 'Write', hint: 'The exchanges that it may publish to, and the queues that it may bind.' },
  {
    field: 'read',
    title: 'Read',
    hint: 'The queues that it may consume from and purge, and the exchanges that it may bind to.',
  },
] as const;

function NameSelect({ from, ...select }: { label: string; name: string; from: string; initial?: string }): VNode {
  const { data = [] } = usePoll<Named[]>(from, { query: { columns: 'name' }, every: SLOWLY });
  return <Select {...select} options={data.map(byName)} />;
}

/** A consumer goes on without its permission for as long as its connection lasts. */
async function disconnect(user: string, vhost: string): Promise<number> {
  const all = await read<Connection[]>(path`/connections/username/${user}`);
  const connections = all.filter((connection) => connection.vhost === vhost);
  for (const { name } of connections) {
    const closing = request('DELETE', path`/connections/${name}`, {
      headers: { 'x-reason': 'Its permission was deleted' },
    });
    await closing.catch((error: ApiError) => error.status === 404 || Promise.reject(error));
  }
  return connections.length;
}

export function Permissions({ vhost: chosen }: { vhost: string }): VNode {
  return (
    <Records<Permission>
      noun={['permission', 'permissions']}
      icon={KeyRound}
      purpose="A permission lets a user into a virtual host."
      listPath="/permissions"
      pathOf={({ vhost, user }) => path`/permissions/${vhost}/${user}`}
      nameOf={({ vhost, user }) => `for ${user} in ${vhost}`}
      askToDelete={(question, { vhost, user }) =>
        confirmFirst({
          ...question,
          effect: `${user} will no longer be able to use ${vhost}, and its connections to it are closed.`,
          run: async () => `${await question.run()} Closed ${plural(await disconnect(user, vhost), 'connection')}.`,
        })
      }
      read={(values, permission) => ({
        user: permission?.user ?? values.text('user'),
        vhost: permission?.vhost ?? values.text('vhost'),
        configure: values.text('configure'),
        write: values.text('write'),
        read: values.text('read'),
      })}
      columns={[
        { title: 'User', cell: ({ user }) => <span class="name">{user}</span> },
        { title: 'Virtual host', cell: ({ vhost }) => vhost },
        ...RIGHTS.map(({ field, title }) => ({
          title,
          cell: (row: Permission) => (row[field] ? <code>{row[field]}</code> : <span class="faint">nothing</span>),
        })),
      ]}
      form={(permission) => (
        <>
          {!permission && (
            <div class="row">
              <NameSelect label="User" name="user" from="/users" />
              <NameSelect label="Virtual host" name="vhost" from="/vhosts" initial={chosen} />
            </div>
          )}
          {RIGHTS.map(({ field, title, hint }) => (
            <Input key={field} label={title} name={field} hint={hint} defaultValue={permission?.[field] ?? '.*'} />
          ))}
        </>
      )}
    />
  );
}
