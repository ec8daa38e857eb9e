import { Plus } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../api/client.js';
import { exchangeHref, navigate, queueHref } from '../state/route.js';
import { path } from '../text/url.js';
import { Button } from '../ui/basics.js';
import { FormDialog, openDialog } from '../ui/dialog.js';
import { Checkbox, FieldsInput, type FormValues, Input, Select } from '../ui/form.js';

const QUEUE_PRESETS = {
  'Message TTL': 'x-message-ttl = 60000',
  'Max length': 'x-max-length = 10000',
  Overflow: 'x-overflow = reject-publish',
  'Dead-letter exchange': 'x-dead-letter-exchange = dead-letters',
  'Dead-letter key': 'x-dead-letter-routing-key = failed',
  Priorities: 'x-max-priority = 5',
  'Single active consumer': 'x-single-active-consumer = true',
  'Expire when unused': 'x-expires = 1800000',
};

async function declareQueue(vhost: string, values: FormValues): Promise<string> {
  const name = values.text('name');
  await change('PUT', path`/queues/${vhost}/${name}`, {
    durable: values.checked('durable'),
    auto_delete: values.checked('auto_delete'),
    arguments: { 'x-queue-type': values.text('type'), ...values.fields('Arguments') },
  });
  navigate(queueHref(vhost, name));
  return `Declared queue ${name}.`;
}

async function declareExchange(vhost: string, values: FormValues): Promise<string> {
  const name = values.text('name');
  const type = values.text('type');
  const delayed = values.checked('delayed');
  await change('PUT', path`/exchanges/${vhost}/${name}`, {
    type: delayed ? 'x-delayed-message' : type,
    durable: values.checked('durable'),
    auto_delete: values.checked('auto_delete'),
    internal: values.checked('internal'),
    arguments: { ...(delayed && { 'x-delayed-type': type }), ...values.fields('Arguments') },
  });
  navigate(exchangeHref(vhost, name));
  return `Declared exchange ${name}.`;
}

function DeclareDialog({ kind, vhost }: { kind: 'queue' | 'exchange'; vhost: string }): VNode {
  const isQueue = kind === 'queue';
  return (
    <FormDialog
      title={`New ${kind}`}
      verb="Declare"
      run={(values) => (isQueue ? declareQueue : declareExchange)(vhost, values)}
    >
      <div class="row">
        <Input label="Name" name="name" required />
        <Select
          label="Type"
          name="type"
          options={isQueue ? ['classic', 'quorum'] : ['direct', 'topic', 'fanout', 'headers']}
        />
      </div>
      <div class="actions">
        <Checkbox label="Durable" name="durable" initial />
        <Checkbox label="Auto-delete" name="auto_delete" />
        {!isQueue && <Checkbox label="Internal" name="internal" />}
        {!isQueue && <Checkbox label="Delayed" name="delayed" />}
      </div>
      <FieldsInput
        label="Arguments"
        presets={isQueue ? QUEUE_PRESETS : { 'Alternate exchange': 'alternate-exchange = unrouted' }}
      />
    </FormDialog>
  );
}

export function DeclareButton(props: { kind: 'queue' | 'exchange'; vhost: string }): VNode {
  return (
    <Button kind="primary" icon={Plus} onClick={() => openDialog(<DeclareDialog {...props} />)}>
      New {props.kind}
    </Button>
  );
}
