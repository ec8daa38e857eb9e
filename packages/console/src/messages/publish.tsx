import { Send } from 'lucide';
import type { VNode } from 'preact';
import { change, isRabbitMq, onSessionEnd } from '../api/client.js';
import { duration } from '../text/format.js';
import { isJson } from '../text/json.js';
import { readProperties } from '../text/properties.js';
import { path } from '../text/url.js';
import { Button } from '../ui/basics.js';
import { FormDialog, openDialog } from '../ui/dialog.js';
import { Checkbox, FieldsInput, type FormValues, Input, TextArea } from '../ui/form.js';

interface Target {
  vhost: string;
  exchange: string;
  /** Publishes straight to this queue, through the default exchange. */
  queue?: string;
  delayed?: boolean;
}

const PROPERTY_PRESETS = {
  'Content type': 'content_type = text/plain',
  'Message id': 'message_id = "1"',
  'Correlation id': 'correlation_id = "1"',
  'Reply to': 'reply_to = replies',
  Priority: 'priority = 5',
  Expiration: 'expiration = "60000"',
};

// What was last sent to each target, since people send a message, look, and send it again.
const lastSent = new Map<string, FormValues>();
onSessionEnd(() => lastSent.clear());

async function publish(target: Target, values: FormValues): Promise<string> {
  const payload = values.text('Body');
  const headers = values.fields('Headers');
  if (values.text('delay')) headers['x-delay'] = Number(values.text('delay'));
  const properties = {
    content_type: isJson(payload) ? 'application/json' : 'text/plain',
    delivery_mode: values.checked('persistent') ? 2 : 1,
    ...readProperties(values.fields('Properties')),
    headers,
  };
  const body = { routing_key: target.queue ?? values.text('key'), payload, payload_encoding: 'string', properties };
  const { routed } = await change<{ routed: boolean }>(
    'POST',
    path`/exchanges/${target.vhost}/${target.exchange}/publish`,
    body,
  );
  lastSent.set(JSON.stringify(target), values);
  // A delayed message is routed when it falls due, so `routed` says nothing about it.
  const delay = target.delayed ? Number(headers['x-delay']) : 0;
  if (delay > 0) return `Published. It is due in ${duration(delay)}.`;
  if (!routed)
    throw new Error(
      `The message was published but reached no queue. ${isRabbitMq() ? 'A trace' : 'The Unroutable page'} can tell you why.`,
    );
  return !target.delayed && Number(headers['x-delay']) > 0
    ? 'Published. This exchange does not act on x-delay.'
    : 'Published.';
}

function PublishDialog({ target }: { target: Target }): VNode {
  const last = lastSent.get(JSON.stringify(target));
  return (
    <FormDialog
      title={`Publish to ${target.queue ?? target.exchange}`}
      verb="Publish"
      run={(values) => publish(target, values)}
    >
      {target.queue === undefined && (
        <div class="row">
          <Input label="Routing key" name="key" defaultValue={last?.text('key')} />
          {target.delayed && (
            <Input label="Delay in ms" name="delay" type="number" min={0} defaultValue={last?.text('delay')} />
          )}
        </div>
      )}
      <TextArea
        label="Body"
        rows={6}
        initial={last?.text('Body')}
        placeholder='{"id": 7}'
        hint="Sent as application/json if it is JSON, and otherwise as text/plain."
      />
      <FieldsInput label="Headers" initial={last?.text('Headers')} />
      <FieldsInput label="Properties" initial={last?.text('Properties')} presets={PROPERTY_PRESETS} />
      <Checkbox label="Persistent" name="persistent" initial />
    </FormDialog>
  );
}

export function PublishButton(target: Target): VNode {
  return (
    <Button kind="primary" icon={Send} onClick={() => openDialog(<PublishDialog target={target} />)}>
      Publish
    </Button>
  );
}
