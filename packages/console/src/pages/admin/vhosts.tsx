import { Boxes } from 'lucide';
import type { VNode } from 'preact';
import { isRabbitMq, read } from '../../api/client.js';
import type { Depths, Named } from '../../api/types.js';
import { href, route, setQuery } from '../../state/route.js';
import { count, plural } from '../../text/format.js';
import { visible } from '../../text/names.js';
import { path } from '../../text/url.js';
import { confirmCounted } from '../../ui/counted-dialog.js';
import { Input } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { Count } from '../../ui/values.js';
import { Records } from './records.js';

interface Vhost extends Named, Depths {
  description?: string;
}

type Contents = Record<'queues' | 'messages' | 'delayed', number>;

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
      })}
      askToDelete={(question, { name }) =>
        confirmCounted<Contents>({
          ...question,
          count: () => read(path`/springhare/contents/${name}`),
          size: ({ messages, delayed }) => messages + delayed,
          effect: ({ queues, messages, delayed }) =>
            `Its ${plural(queues, 'queue')}, exchanges, policies and permissions go with it, and so will ${plural(messages, 'message')} in queues and ${count(delayed)} in delayed exchanges. This cannot be undone.${isRabbitMq() ? ' RabbitMQ’s counts are a few seconds old.' : ''}`,
          run: () => question.run().finally(() => route.value.vhost === name && setQuery({ vhost: '/' })),
        })
      }
      columns={[
        {
          title: 'Name',
          cell: ({ name }) => (
            <a class="name" href={href(['queues'], { vhost: name })}>
              {visible(name)}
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
