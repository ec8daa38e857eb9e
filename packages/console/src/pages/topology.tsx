import { Waypoints } from 'lucide';
import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { SLOWLY, usePoll } from '../api/poll.js';
import type { Topology } from '../api/types.js';
import { GraphView } from '../graph/graph-view.js';
import { MAX_EDGES, topologyGraph } from '../graph/model.js';
import { setQuery, useRoute } from '../state/route.js';
import { count, plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Button, Card, Empty, Loaded, Page } from '../ui/basics.js';
import { Filter, NoMatch } from '../ui/list.js';
import { DeclareButton } from './declare.js';

const FEW = 40;
const MANY = 200;

function Picture({ vhost, topology }: { vhost: string; topology: Topology }): VNode {
  const { name, more, exact } = useRoute().query;
  const graph = useMemo(() => topologyGraph(vhost, topology), [vhost, topology]);
  const omitted = topology.omitted_links + (graph.omitted ?? 0) + Math.max(0, graph.edges.length - MAX_EDGES);
  if (graph.nodes.length === 0 && topology.total_queues === 0 && !name)
    return (
      <Empty
        icon={Waypoints}
        title={`Nothing to draw in ${vhost} yet`}
        action={<DeclareButton kind="queue" vhost={vhost} />}
      >
        Exchanges, queues and consumers appear here as your application declares them, with their traffic.
      </Empty>
    );
  return (
    <>
      <div class="toolbar">
        <Filter label="Find a queue or exchange" />
        {exact && <Button onClick={() => setQuery({ exact: undefined })}>Also names that contain it</Button>}
        <span class="pager">
          <span class="marked tone-exchange">Exchange</span>
          <span class="marked tone-queue">Queue</span>
          <span class="marked tone-consumer">Consumer</span>
        </span>
      </div>
      {(topology.truncated || more || omitted > 0) && (
        <div class="toolbar">
          <span class="caption">
            Showing {count(topology.queues.length)} of {plural(topology.total_queues, 'queue')}, the deepest first
            {omitted > 0 && `, without ${plural(omitted, 'link')}`}. Search to see any other with its neighbours.
          </span>
          <Button onClick={() => setQuery({ more: more ? undefined : true })}>
            {more ? 'Show fewer' : 'Show more'}
          </Button>
        </div>
      )}
      {graph.nodes.length === 0 && name ? <NoMatch /> : <GraphView graph={graph} />}
    </>
  );
}

export function TopologyPage({ vhost }: { vhost: string }): VNode {
  const { name, more, exact } = useRoute().query;
  // The deepest queues of a large broker keep changing, and each change moves the picture.
  const truncated = useRef(false);
  const query = { name, exact, limit: more ? MANY : FEW };
  const polled = usePoll<Topology>(path`/springhare/topology/${vhost}`, {
    query,
    every: truncated.current ? SLOWLY : undefined,
  });
  truncated.current = polled.data?.truncated ?? false;
  return (
    <Page
      title="Topology"
      lead="From exchanges through bindings to queues and consumers. Point at one to follow its paths."
    >
      <div class="fill">
        <Card>
          <Loaded from={polled}>{(topology) => <Picture vhost={vhost} topology={topology} />}</Loaded>
        </Card>
      </div>
    </Page>
  );
}
