import { ScrollText } from 'lucide';
import type { VNode } from 'preact';
import { parseExactJson } from '#conventions';
import { printFields } from '../../text/fields.js';
import { path } from '../../text/url.js';
import { confirmFirst } from '../../ui/dialog.js';
import { FieldsInput, Input, Select } from '../../ui/form.js';
import { byName } from '../../ui/list.js';
import { FieldList } from '../../ui/values.js';
import { harmOf, type Policy } from './policy-harm.js';
import { Records } from './records.js';

const TARGETS = ['queues', 'classic_queues', 'quorum_queues', 'exchanges', 'all'];
const PRESETS = {
  'Message TTL': 'message-ttl = 60000',
  'Max length': 'max-length = 10000',
  Overflow: 'overflow = reject-publish',
  'Dead-letter exchange': 'dead-letter-exchange = dead-letters',
  'Delivery limit': 'delivery-limit = 20',
  'Alternate exchange': 'alternate-exchange = unrouted',
};

export function Policies({ vhost }: { vhost: string }): VNode {
  return (
    <Records<Policy>
      noun={['policy', 'policies']}
      icon={ScrollText}
      purpose="A policy sets a TTL, a length limit or dead-lettering on every queue whose name matches, without declaring it again."
      listPath={path`/policies/${vhost}`}
      pathOf={({ name }) => path`/policies/${vhost}/${name}`}
      nameOf={byName}
      harmOf={(policy) => harmOf(vhost, policy)}
      askToDelete={(question) =>
        confirmFirst({
          ...question,
          effect:
            'The queues and exchanges that it matches lose its settings at once, and may get those of another policy.',
        })
      }
      read={(values, policy) => ({
        name: policy?.name ?? values.text('name'),
        pattern: values.text('pattern'),
        'apply-to': values.text('apply-to'),
        priority: parseExactJson(String(BigInt(values.text('priority')))) as Policy['priority'],
        definition: values.fields('Definition'),
      })}
      columns={[
        { title: 'Name', cell: ({ name }) => <span class="name">{name}</span> },
        { title: 'Pattern', cell: ({ pattern }) => <code>{pattern}</code> },
        { title: 'Applies to', minor: true, cell: (row) => row['apply-to'] },
        { title: 'Definition', cell: ({ definition }) => <FieldList of={definition} /> },
        { title: 'Priority', numeric: true, minor: true, cell: ({ priority }) => String(priority) },
      ]}
      form={(policy) => (
        <>
          {!policy && <Input label="Name" name="name" required />}
          <Input
            label="Pattern"
            name="pattern"
            defaultValue={policy?.pattern}
            placeholder="^orders\."
            required
            hint="A regular expression. A TTL or length limit also drops messages that are already queued."
          />
          <div class="row">
            <Select label="Applies to" name="apply-to" options={TARGETS} initial={policy?.['apply-to']} />
            <Input label="Priority" name="priority" type="number" defaultValue={String(policy?.priority ?? 0)} />
          </div>
          <FieldsInput label="Definition" initial={printFields(policy?.definition)} presets={PRESETS} />
        </>
      )}
    />
  );
}
