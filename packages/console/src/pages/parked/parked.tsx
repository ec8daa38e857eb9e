import { CircleCheck } from 'lucide';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { PARKED_SUFFIX } from '#conventions';
import { href, setQuery, useRoute } from '../../state/route.js';
import { count } from '../../text/format.js';
import { visible } from '../../text/names.js';
import { Badge, Card, Empty, Loaded, Page } from '../../ui/basics.js';
import { type FailureQueue, useFailureQueues } from './api.js';
import { FailureQueueView } from './queue.js';

const LISTED_QUEUES = 100;

function ParkingLot({ vhost, queues }: { vhost: string; queues: FailureQueue[] }): VNode {
  const { queue: chosen } = useRoute().query;
  const occupied = queues.filter(({ name, messages }) => messages > 0 || name === chosen);
  const first = occupied[0]?.name;
  // The choice goes into the address, so that the list does not switch queues under the pointer.
  useEffect(() => {
    if (!chosen && first) setQuery({ queue: first });
  }, [chosen, first]);
  if (!chosen && !first)
    return (
      <Card>
        <Empty icon={CircleCheck} title={`Nothing is parked in ${vhost}`}>
          This covers the queues whose names end in {PARKED_SUFFIX}, and dead-letter queues that have no consumer.
        </Empty>
      </Card>
    );
  return (
    <>
      <nav class="chips" aria-label="Parking queues">
        {occupied
          .filter(({ name }, index) => index < LISTED_QUEUES || name === chosen)
          .map(({ name, messages, kind }) => (
            <a key={name} href={href(['parked'], { queue: name })} aria-current={name === chosen && 'page'}>
              {visible(name)} {kind === 'dead-letter' && <Badge>dead letters</Badge>}{' '}
              <Badge tone={messages ? 'bad' : 'plain'}>{count(messages)}</Badge>
            </a>
          ))}
        {occupied.length > LISTED_QUEUES && (
          <a href={href(['queues'], { name: PARKED_SUFFIX })}>All {count(occupied.length)} queues</a>
        )}
      </nav>
      {chosen && <FailureQueueView key={chosen} vhost={vhost} queue={chosen} />}
    </>
  );
}

export function ParkedPage({ vhost }: { vhost: string }): VNode {
  const polled = useFailureQueues(vhost);
  return (
    <Page
      title="Parked messages"
      lead="Messages that a listener gave up on, dead letters, and delayed ones that reached no queue. Mend the cause, then replay them."
    >
      <Loaded from={polled}>{(queues) => <ParkingLot vhost={vhost} queues={queues} />}</Loaded>
    </Page>
  );
}
