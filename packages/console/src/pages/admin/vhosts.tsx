import { Boxes } from 'lucide';
import type { VNode } from 'preact';
import type { Depths, Named } from '../../api/types.js';
import { href } from '../../state/route.js';
import { plural } from '../../text/format.js';
import { path } from '../../text/url.js';
import { Input } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { Count } from '../../ui/values.js';
import { Records } from './records.js';

interface Vhost extends Named, Depths {
  description?: string;
  tags?: string[];
}

export function Vhosts(): VNode {
  return (
    <Records<Vhost>
      noun={['virtual host', 'virtual hosts']}
      icon={Boxes}
      purpose="A virtual host has exchanges, queues and permissions of its own."
      listPath="/vhosts"
      pathOf={({ name }) => path`/vhosts/${name}`}
      nameOf={byName}
      read={(values, vhost) => ({
        name: vhost?.name ?? values.text('name'),
        description: values.text('description'),
        tags: vhost?.tags,
      })}
      effect={({ messages = 0 }) =>
        `All of its queues, exchanges, policies and permissions go with it, and so will ${plural(messages, 'message')}. This cannot be undone.`
      }
      columns={[
        {
          title: 'Name',
          cell: ({ name }) => (
            <a class="name" href={href(['queues'], { vhost: name })}>
              {name}
            </a>
          ),
        },
        { title: 'Description', minor: true, cell: ({ description }) => <span class="muted">{description}</span> },
        { title: 'Ready', numeric: true, cell: (row) => <Count of={row.messages_ready} /> },
        { title: 'Unacked', numeric: true, cell: (row) => <Count of={row.messages_unacknowledged} /> },
      ]}
      form={(vhost) => (
        <>
          {!vhost && <Input label="Name" name="name" required />}
          <Input label="Description" name="description" defaultValue={vhost?.description} />
        </>
      )}
    />
  );
}
