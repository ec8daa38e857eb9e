import { UserRound } from 'lucide';
import type { VNode } from 'preact';
import { USER_TAGS } from '#conventions';
import { session } from '../../api/client.js';
import type { Named } from '../../api/types.js';
import { visible } from '../../text/names.js';
import { path } from '../../text/url.js';
import { Badge } from '../../ui/basics.js';
import { confirmFirst } from '../../ui/dialog.js';
import { type FormValues, Input } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { Records } from './records.js';

interface User extends Named {
  tags: string[];
  password?: string;
  password_hash?: string;
}

function readUser(values: FormValues, user?: User): User {
  const password = values.text('password');
  const tags = values
    .text('tags')
    .split(/[\s,]+/)
    .filter(Boolean);
  return { name: user?.name ?? values.text('name'), tags, ...(password && { password }) };
}

function unknownTags({ tags }: User): string | undefined {
  const unknown = tags.filter((tag) => !USER_TAGS.includes(tag));
  if (unknown.length === 0) return undefined;
  return `The broker gives no rights for ${unknown.join(', ')}. It knows the tags ${USER_TAGS.join(', ')}.`;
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
      warningOf={unknownTags}
      askToDelete={(question, { name }) =>
        confirmFirst({
          ...question,
          effect: `Its permissions go with it and its connections are closed.${name === session.value?.name ? ' This is you: you will be logged out.' : ''}`,
        })
      }
      columns={[
        { title: 'Name', cell: ({ name }) => <span class="name">{visible(name)}</span> },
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
