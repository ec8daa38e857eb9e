import { Copy, Route } from 'lucide';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { EXCEPTION_STACKTRACE, ORIGINAL_EXCHANGE, ORIGINAL_ROUTING_KEY } from '#conventions';
import type { Message } from '../api/types.js';
import { href } from '../state/route.js';
import { printFields } from '../text/fields.js';
import { bytes } from '../text/format.js';
import { formatJson, isJson } from '../text/json.js';
import { Badge, Button, LinkButton } from '../ui/basics.js';
import { attempt } from '../ui/toast.js';
import { Facts, FieldList, NameLink, RoutingKey } from '../ui/values.js';

/** The most of a body that lists ask the broker for, and the most that is formatted. */
export const BODY_LIMIT = 50_000;

/** A parked message is traced as it was first published. */
export function traceHref(vhost: string, message: Message): string {
  const {
    [ORIGINAL_EXCHANGE]: exchange = message.exchange,
    [ORIGINAL_ROUTING_KEY]: key = message.routing_key,
    [EXCEPTION_STACKTRACE]: _stack,
    ...headers
  } = message.properties.headers ?? {};
  return href(['trace'], { vhost, exchange: String(exchange), key: String(key), headers: printFields(headers) });
}

function Body({ message }: { message: Message }): VNode {
  const { payload, payload_encoding, payload_bytes } = message;
  const [raw, setRaw] = useState(false);
  const isText = payload_encoding === 'string';
  const { shownBytes, tokens } = useMemo(
    () => ({
      shownBytes: isText ? new Blob([payload]).size : atob(payload).length,
      tokens: isText && payload.length <= BODY_LIMIT && isJson(payload) ? formatJson(payload) : undefined,
    }),
    [payload, isText],
  );
  const copy = async (): Promise<string> => {
    await navigator.clipboard.writeText(payload);
    return 'Copied the body.';
  };
  return (
    <div class="body">
      <div class="actions">
        <span class="muted">Body</span>
        {!isText && <Badge>binary, as base64</Badge>}
        {shownBytes < payload_bytes && (
          <Badge tone="warn">
            first {bytes(shownBytes)} of {bytes(payload_bytes)}
          </Badge>
        )}
        {tokens && (
          <Button kind="quiet" onClick={() => setRaw(!raw)}>
            {raw ? 'Formatted' : 'Raw'}
          </Button>
        )}
        {isSecureContext && <Button kind="quiet" icon={Copy} label="Copy the body" onClick={() => attempt(copy)} />}
      </div>
      <pre>
        {tokens && !raw
          ? tokens.map(({ kind, text }, index) => (
              <span key={index} class={`json-${kind}`}>
                {text}
              </span>
            ))
          : payload || <span class="faint">empty</span>}
      </pre>
    </div>
  );
}

export function MessageDetail({ vhost, message }: { vhost: string; message: Message }): VNode {
  const { headers, ...properties } = message.properties;
  const { [EXCEPTION_STACKTRACE]: stack, ...otherHeaders } = headers ?? {};
  return (
    <div class="message-detail">
      <Body message={message} />
      <div>
        <Facts
          rows={[
            ['Exchange', <NameLink key="exchange" kind="exchange" vhost={vhost} name={message.exchange} />],
            ['Routing key', <RoutingKey key="key" of={message.routing_key} />],
            ['Properties', <FieldList key="properties" of={properties} />],
            ['Headers', <FieldList key="headers" of={otherHeaders} />],
          ]}
        />
        <LinkButton to={traceHref(vhost, message)} icon={Route}>
          Trace its route
        </LinkButton>
      </div>
      {stack !== undefined && <pre class="stack-trace">{String(stack)}</pre>}
    </div>
  );
}
