import { Link2, Plus } from 'lucide';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { stringifyExactJson } from '#conventions';
import { change } from '../api/client.js';
import { SLOWLY, usePoll } from '../api/poll.js';
import type { Binding } from '../api/types.js';
import { path } from '../text/url.js';
import { Button, Empty, Loaded } from '../ui/basics.js';
import { confirmFirst, FormDialog, openDialog } from '../ui/dialog.js';
import { FieldsInput, type FormValues, Input, NameInput, Select } from '../ui/form.js';
import { WholeList } from '../ui/list.js';
import { FieldList, NameLink, RoutingKey } from '../ui/values.js';

type Kind = Binding['destination_type'];
type ListedBinding = Binding & { properties_key: string };

/** The queue or exchange whose bindings these are. */
interface Owner {
  vhost: string;
  kind: Kind;
  name: string;
}

export function bindingKey(binding: Omit<Binding, 'source'> & { source?: string }): string {
  return stringifyExactJson([
    binding.source,
    binding.destination_type[0],
    binding.destination,
    binding.routing_key,
    binding.arguments,
  ]);
}

function bindingsPath(vhost: string, source: string, kind: Kind, destination: string): string {
  return path`/bindings/${vhost}/e/${source}/${kind.charAt(0)}/${destination}`;
}

function BindDialog({ vhost, kind, name }: Owner): VNode {
  const [target, setTarget] = useState<Kind>('queue');
  const bind = async (values: FormValues): Promise<string> => {
    const [source, destination] = kind === 'queue' ? [values.text('other'), name] : [name, values.text('other')];
    const body = { routing_key: values.text('key'), arguments: values.fields('Arguments') };
    await change('POST', bindingsPath(vhost, source, target, destination), body);
    return `Bound ${destination} to ${source}.`;
  };
  return (
    <FormDialog title={`Bind ${name}`} verb="Bind" run={bind}>
      {kind === 'queue' ? (
        <NameInput label="From exchange" name="other" kind="exchange" vhost={vhost} required />
      ) : (
        <div class="row">
          <NameInput label={`To ${target}`} name="other" kind={target} vhost={vhost} required />
          <Select
            label="Kind"
            name="kind"
            options={['queue', 'exchange']}
            onChange={(value) => setTarget(value as Kind)}
          />
        </div>
      )}
      <Input label="Routing key" name="key" hint="On a topic exchange, * stands for one word and # for any number." />
      <FieldsInput
        label="Arguments"
        presets={{ 'Match all headers': 'x-match = all', 'Match any header': 'x-match = any' }}
      />
    </FormDialog>
  );
}

function unbind(
  vhost: string,
  { source, destination, destination_type, routing_key, properties_key }: ListedBinding,
): void {
  confirmFirst({
    title: `Unbind ${destination} from ${source}?`,
    verb: 'Unbind',
    effect: (
      <>
        Messages will no longer follow this binding (<RoutingKey of={routing_key} />
        ).
      </>
    ),
    run: async () => {
      await change('DELETE', bindingsPath(vhost, source, destination_type, destination) + path`/${properties_key}`);
      return `Unbound ${destination}.`;
    },
  });
}

export function Bindings(owner: Owner): VNode {
  const { vhost, kind, name } = owner;
  const base = path`/${kind}s/${vhost}/${name}/bindings`;
  const incoming = usePoll<ListedBinding[]>(kind === 'queue' ? base : `${base}/destination`, { every: SLOWLY });
  const outgoing = usePoll<ListedBinding[]>(kind === 'queue' ? null : `${base}/source`, { every: SLOWLY });
  const add = (
    <Button icon={Plus} onClick={() => openDialog(<BindDialog {...owner} />)}>
      Add binding
    </Button>
  );
  const empty = (
    <Empty icon={Link2} title="No bindings" action={add}>
      {kind === 'queue'
        ? 'Only the default exchange reaches this queue, with the queue’s name as the routing key.'
        : 'Until something is bound to this exchange, no binding takes its messages anywhere.'}
    </Empty>
  );
  return (
    <Loaded from={kind === 'queue' || outgoing.data ? incoming : outgoing}>
      {(bindings) => (
        <WholeList
          noun="bindings"
          rows={[
            ...bindings.filter(({ source }) => source && (kind === 'queue' || source !== name)),
            ...(outgoing.data ?? []),
          ]}
          rowKey={bindingKey}
          empty={empty}
          actions={add}
          columns={[
            { title: 'From', cell: (row) => <NameLink kind="exchange" vhost={vhost} name={row.source} /> },
            { title: 'Routing key', cell: (row) => <RoutingKey of={row.routing_key} /> },
            {
              title: 'To',
              cell: (row) => <NameLink kind={row.destination_type} vhost={vhost} name={row.destination} />,
            },
            { title: 'Arguments', minor: true, cell: (row) => <FieldList of={row.arguments} /> },
            {
              title: '',
              numeric: true,
              cell: (row) => (
                <Button kind="danger" onClick={() => unbind(vhost, row)}>
                  Unbind
                </Button>
              ),
            },
          ]}
        />
      )}
    </Loaded>
  );
}
