import { ChevronRight } from 'lucide';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { read } from '../api/client.js';
import { usePoll } from '../api/poll.js';
import type { Message, Slice } from '../api/types.js';
import { usePageNumber } from '../state/route.js';
import { bytes, exchangeName } from '../text/format.js';
import { type Query, queryString } from '../text/url.js';
import { Badge, Card, Icon, Loaded } from '../ui/basics.js';
import { Pager } from '../ui/list.js';
import { stepThroughRows } from '../ui/table.js';
import { RoutingKey } from '../ui/values.js';
import { BODY_LIMIT, MessageDetail, type ReadWhole } from './message-detail.js';

const PAGE_SIZE = 25;
const PREVIEW_LENGTH = 200;

const byId = ({ id }: Message, index: number): string => id ?? String(index);

interface RowProps<M> {
  vhost: string;
  /** Without it, a message is known by its id, or else by its place in the list. */
  rowKey?: (message: M, index: number) => string;
  /** The first cell: a position or a time. */
  mark: (message: M) => ComponentChildren;
  /** Shown in place of the exchange and routing key. */
  headline?: (message: M) => ComponentChildren;
  actions?: (message: M) => ComponentChildren;
}

interface MessageListProps<M> extends RowProps<M> {
  messages: M[];
  /** The key of the message that is unfolded. */
  open: string | undefined;
  readWhole?: ReadWhole;
  onOpen: (key: string | undefined) => void;
}

export function MessageList<M extends Message>({
  vhost,
  messages,
  rowKey = byId,
  readWhole,
  mark,
  headline,
  actions,
  open,
  onOpen,
}: MessageListProps<M>): VNode {
  return (
    <ul class="messages" onKeyDown={stepThroughRows}>
      {messages.map((message, index) => {
        const key = rowKey(message, index);
        return (
          <li key={key} class="message">
            <div class="message-row">
              <button
                type="button"
                class="summary"
                aria-expanded={key === open}
                onClick={() => onOpen(key === open ? undefined : key)}
              >
                <Icon of={ChevronRight} />
                <span class="mark">{mark(message)}</span>
                <span class="headline">
                  {headline?.(message) ?? (
                    <>
                      <span class="muted">{exchangeName(message.exchange)} ›</span>{' '}
                      <RoutingKey of={message.routing_key} />
                    </>
                  )}
                </span>
                <span class="preview">
                  {message.payload_encoding === 'string' ? message.payload.slice(0, PREVIEW_LENGTH) : 'binary'}
                </span>
                {message.redelivered && <Badge tone="warn">redelivered</Badge>}
                <span class="size minor">{bytes(message.payload_bytes)}</span>
              </button>
              {actions && <div class="actions">{actions(message)}</div>}
            </div>
            {key === open && (
              <MessageDetail
                vhost={vhost}
                message={message}
                readWhole={message.id === undefined ? undefined : readWhole}
              />
            )}
          </li>
        );
      })}
    </ul>
  );
}

interface MessagePagesProps<M, S> extends Omit<RowProps<M>, 'mark'> {
  path: string;
  query?: Query;
  every?: number;
  mark: (message: M, slice: S) => ComponentChildren;
  caption: ComponentChildren | ((slice: S) => ComponentChildren);
  empty: ComponentChildren;
  tools?: (slice: S) => ComponentChildren;
}

function isAiming(): boolean {
  return matchMedia('(hover: hover)').matches && document.querySelector('.message-row .actions:hover') !== null;
}

/** Pages of messages from the broker. They hold still while one is unfolded or the pointer is on its buttons. */
export function MessagePages<M extends Message, S extends Slice<M> = Slice<M>>({
  path,
  query,
  every,
  caption,
  empty,
  tools,
  mark,
  ...rows
}: MessagePagesProps<M, S>): VNode {
  const [open, setOpen] = useState<string>();
  const offset = (usePageNumber() - 1) * PAGE_SIZE;
  const polled = usePoll<S>(path, {
    query: { ...query, offset, limit: PAGE_SIZE, truncate: BODY_LIMIT },
    every,
    hold: () => open !== undefined || isAiming(),
  });
  if (
    open !== undefined &&
    !polled.data?.items.some((message, index) => (rows.rowKey ?? byId)(message, index) === open)
  )
    setOpen(undefined);
  const readWhole: ReadWhole = async ({ id, payload_bytes: truncate }) => {
    const [whole] = (await read<S>(path + queryString({ id, truncate }))).items;
    if (!whole) throw new Error('The message is no longer there, so the rest of its body cannot be copied.');
    return whole;
  };
  return (
    <Card>
      <Loaded from={polled}>
        {(slice) =>
          slice.total === 0 ? (
            empty
          ) : (
            <>
              <div class="toolbar">
                <span class="caption">{typeof caption === 'function' ? caption(slice) : caption}</span>
                <span class="held">
                  <Badge tone="warn">holding still</Badge>
                </span>
                <Pager total={slice.total} size={PAGE_SIZE} />
                {tools?.(slice)}
              </div>
              <MessageList
                {...rows}
                messages={slice.items}
                mark={(message) => mark(message, slice)}
                open={open}
                onOpen={setOpen}
                readWhole={readWhole}
              />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
