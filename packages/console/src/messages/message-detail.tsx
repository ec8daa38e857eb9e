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
    [ORIGINAL_EXCHANGE]: exchange = message.original_exchange ?? message.exchange,
    [ORIGINAL_ROUTING_KEY]: key = message.original_routing_key ?? message.routing_key,
    [EXCEPTION_STACKTRACE]: _stack,
    ...headers
  } = message.properties.headers ?? {};
  return href(['trace'], { vhost, exchange: String(exchange), key: String(key), headers: printFields(headers) });
}

/** Fetches a message again, with all of its body. */
export type ReadWhole = (message: Message) => Promise<Message>;

function Body({ message, readWhole }: { message: Message; readWhole: ReadWhole | undefined }): VNode {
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
  const isCut = shownBytes < payload_bytes;
  const copy = async (): Promise<string> => {
    const whole = isCut ? await readWhole?.(message) : message;
    await navigator.clipboard.writeText((whole ?? message).payload);
    const form = (whole ?? message).payload_encoding === 'string' ? '' : ', as base64';
    return whole
      ? `Copied the body${form}.`
      : `Copied the first ${bytes(shownBytes)}${form}, which is all that was kept.`;
  };
  return (
    <div class="body">
      <div class="actions">
        <span class="muted">Body</span>
        {!isText && <Badge>binary, as base64</Badge>}
        {isCut && (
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

export function MessageDetail({
  vhost,
  message,
  readWhole,
}: {
  vhost: string;
  message: Message;
  readWhole?: ReadWhole;
}): VNode {
  const { headers, ...properties } = message.properties;
  const { [EXCEPTION_STACKTRACE]: stack, ...otherHeaders } = headers ?? {};
  return (
    <div class="message-detail">
      <Body message={message} readWhole={readWhole} />
      <div>
        <Facts
          rows={[
            [
              'Exchange',
              <NameLink
                key="exchange"
                kind="exchange"
                vhost={vhost}
                name={message.original_exchange ?? message.exchange}
              />,
            ],
            ['Routing key', <RoutingKey key="key" of={message.original_routing_key ?? message.routing_key} />],
            [
              'Failed on',
              message.original_queue ? (
                <NameLink kind="queue" vhost={vhost} name={message.original_queue} />
              ) : undefined,
            ],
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
