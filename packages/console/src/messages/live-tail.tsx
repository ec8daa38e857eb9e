import { Pause, Play, Radio } from 'lucide';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type TailedMessage, useTail } from '../api/tail.js';
import type { Message } from '../api/types.js';
import { useRoute } from '../state/route.js';
import { count, time } from '../text/format.js';
import { Badge, Button, Card, Empty, Notice } from '../ui/basics.js';
import { Filter, NoMatch } from '../ui/list.js';
import { MessageList } from './message-list.js';

export function LiveTail({ vhost, exchange }: { vhost: string; exchange: string }): VNode {
  const [held, setHeld] = useState<{ messages: TailedMessage[]; open?: string }>();
  const wanted = (useRoute().query.name ?? '').toLowerCase();
  const isWanted = ({ routing_key, payload }: Message): boolean =>
    !wanted || `${routing_key} ${payload}`.toLowerCase().includes(wanted);
  const tail = useTail(vhost, exchange, isWanted);
  const messages = held?.messages ?? tail.messages;
  const matching = messages.filter(isWanted);
  if (tail.status === 'refused') return <Notice tone="bad">The tail has stopped: {tail.reason}</Notice>;
  return (
    <Card>
      <div class="toolbar">
        <Filter label="Filter by key or body" />
        {tail.skipped > 0 && (
          <Badge tone="warn" title="A tail shows at most 100 messages a second.">
            {count(tail.skipped)} skipped
          </Badge>
        )}
        <span class={`pager marked tone-${tail.status === 'open' ? 'good' : 'warn'}`}>
          {tail.status === 'open' ? `Listening · ${count(tail.seen)} seen` : 'Connecting…'}
        </span>
        <Button icon={held ? Play : Pause} onClick={() => setHeld(held ? undefined : { messages })}>
          {held ? 'Follow' : 'Hold'}
        </Button>
      </div>
      {messages.length === 0 && (
        <Empty icon={Radio} title="Waiting for a message">
          Whatever is published to this exchange from now on appears here, routed or not. Watching changes nothing.
        </Empty>
      )}
      {messages.length > 0 && matching.length === 0 && <NoMatch />}
      <MessageList
        vhost={vhost}
        messages={matching}
        rowKey={({ number }) => String(number)}
        mark={({ at }) => time(at)}
        open={held?.open}
        onOpen={(open) => setHeld(open ? { messages, open } : undefined)}
      />
    </Card>
  );
}
