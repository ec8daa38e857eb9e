import { UserRound } from 'lucide';
import type { VNode } from 'preact';
import { session } from '../../api/client.js';
import type { Named } from '../../api/types.js';
import { path } from '../../text/url.js';
import { Badge } from '../../ui/basics.js';
import { type FormValues, Input } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { Records } from './records.js';

interface User extends Named {
  tags: string[];
  password?: string;
  password_hash?: string;
  hashing_algorithm?: string;
}

function readUser(values: FormValues, user?: User): User {
  const password = values.text('password');
  const tags = values
    .text('tags')
    .split(/[\s,]+/)
    .filter(Boolean);
  // A PUT with neither a password nor its hash would take the password away.
  const secret = password
    ? { password }
    : { password_hash: user?.password_hash, hashing_algorithm: user?.hashing_algorithm };
  return { name: user?.name ?? values.text('name'), tags, ...secret };
}

export function Users(): VNode {
  return (
    <Records<User>
      noun={['user', 'users']}
      icon={UserRound}
      purpose="Clients and people log in as users."
      listPath="/users"
      pathOf={({ name }) => path`/users/${name}`}
      nameOf={byName}
      read={readUser}
      effect={({ name }) =>
        `Its permissions go with it and its connections are closed.${name === session.value?.name ? ' This is you: you will be logged out.' : ''}`
      }
      columns={[
        { title: 'Name', cell: ({ name }) => <span class="name">{name}</span> },
        {
          title: 'Tags',
          cell: ({ tags }) => (
            <span class="badges">
              {tags.map((tag) => (
                <Badge key={tag} tone="consumer">
                  {tag}
                </Badge>
              ))}
            </span>
          ),
        },
        {
          title: 'Password',
          minor: true,
          cell: (user) => <span class="muted">{user.password_hash ? 'set' : 'none'}</span>,
        },
      ]}
      form={(user) => (
        <>
          {!user && <Input label="Name" name="name" required />}
          <Input
            label="Password"
            name="password"
            type="password"
            autocomplete="new-password"
            required={!user}
            hint={
              user
                ? 'Leave it empty to keep the password.'
                : 'A new user can reach no virtual host until it is given a permission.'
            }
          />
          <Input
            label="Tags"
            name="tags"
            defaultValue={user?.tags.join(', ')}
            hint="For the console, one of management, policymaker, monitoring and administrator. Applications need none."
          />
        </>
      )}
    />
  );
}
