import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { shortened } from '../text/names.js';
import { Icon, Notice } from '../ui/basics.js';
import { curveThrough, type Layout, NODE, type Point, type Shape } from './geometry.js';
import { type Graph, type GraphEdge, MAX_EDGES } from './model.js';
import { Viewport } from './viewport.js';

const NAME_LENGTH = 19;
const LABEL_LENGTH = 20;
const LABEL_CHARACTER_WIDTH = 6.7;

function labelOf({ labels: [first = '', ...others], count = others.length + 1 }: GraphEdge): string {
  const text = first.length > LABEL_LENGTH ? `${first.slice(0, LABEL_LENGTH - 1)}…` : first;
  return first && count > 1 ? `${text} +${count - 1}` : text;
}

function shapeOf({ nodes, edges }: Graph): Shape {
  const widthOf = (label: string): number => (label ? Math.ceil(label.length * LABEL_CHARACTER_WIDTH) + 14 : 0);
  return {
    nodes: nodes.map(({ id }) => id),
    edges: edges.slice(0, MAX_EDGES).map((edge) => [edge.from, edge.to, widthOf(labelOf(edge))]),
  };
}

/** Lays the graph out in a worker, and only when its shape changes. Until then the previous picture stays. */
function useLayout(graph: Graph): { graph: Graph; layout: Layout } | 'failed' | undefined {
  const shape = JSON.stringify(shapeOf(graph));
  const [done, setDone] = useState<{ shape: string; layout: Layout } | 'failed'>();
  const [busy, setBusy] = useState(false);
  const worker = useRef<Worker | null>(null);
  const drawn = useRef(graph);
  useEffect(() => () => worker.current?.terminate(), []);
  useEffect(() => {
    if (busy || done === 'failed' || done?.shape === shape) return;
    setBusy(true);
    worker.current ??= new Worker(new URL('./layout-worker.ts', import.meta.url), { type: 'module' });
    worker.current.onerror = () => setDone('failed');
    worker.current.onmessage = ({ data: layout }: MessageEvent<Layout>) => {
      drawn.current = graph;
      setDone({ shape, layout });
      setBusy(false);
    };
    worker.current.postMessage(JSON.parse(shape));
  }, [shape, busy]);
  if (!done || done === 'failed') return done;
  if (done.shape === shape) drawn.current = graph;
  return { graph: drawn.current, layout: done.layout };
}

/** Everything upstream and downstream of a node. */
function pathThrough(id: string, edges: GraphEdge[]): Set<string> {
  const reach = (near: 'from' | 'to', far: 'from' | 'to'): string[] => {
    const found = new Set([id]);
    for (const node of found) for (const edge of edges) if (edge[near] === node) found.add(edge[far]);
    return [...found];
  };
  return new Set([...reach('from', 'to'), ...reach('to', 'from')]);
}

function at({ x, y }: Point): Record<string, string> {
  return { left: `${x}px`, top: `${y}px` };
}

export function GraphView({ graph: wanted }: { graph: Graph }): VNode {
  const arranged = useLayout(wanted);
  const [pointed, setPointed] = useState<string>();
  if (arranged === 'failed')
    return <Notice tone="bad">The graph could not be laid out. Reload the page to try again.</Notice>;
  if (!arranged) return <div class="loading" role="progressbar" aria-label="Drawing the graph" />;

  const { graph, layout } = arranged;
  const edges = layout.edges.map((placed, index) => ({ ...placed, ...(graph.edges[index] as GraphEdge) }));
  const lit = graph.nodes.some(({ id }) => id === pointed) ? pathThrough(pointed as string, edges) : undefined;
  const faded = (...ids: string[]): string => (lit && !ids.every((id) => lit.has(id)) ? 'faded' : '');
  const names = shortened(
    graph.nodes.map(({ name }) => name),
    NAME_LENGTH,
  );
  const leave = (): void => setPointed(undefined);
  return (
    <Viewport width={layout.width} height={layout.height}>
      <svg class="edges" width={layout.width} height={layout.height} aria-hidden="true">
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0,0.500 8,4 0,7.500z" />
        </marker>
        {edges.map(({ from, to, style, points }) => (
          <g key={`${from} ${to}`} class={`edge ${style} from-${from.split(':')[0]} ${faded(from, to)}`}>
            <path d={curveThrough(points)} marker-end="url(#arrow)" />
            {style === 'flowing' && <path class="traffic" d={curveThrough(points)} />}
          </g>
        ))}
      </svg>
      {edges.map(
        (edge) =>
          edge.label && (
            <span
              key={`${edge.from} ${edge.to}`}
              class={`edge-label ${edge.style} ${faded(edge.from, edge.to)}`}
              style={at(edge.label)}
              title={edge.labels.slice(0, 20).join('\n')}
            >
              {labelOf(edge)}
            </span>
          ),
      )}
      {graph.nodes.map(({ id, name, detail, link, icon, tone, figure, dim }, index) => (
        <a
          key={id}
          class={`node tone-${dim ? 'plain dim' : tone} ${faded(id)}`}
          style={{ ...at(layout.nodes[index] as Point), width: `${NODE.width}px`, height: `${NODE.height}px` }}
          href={link}
          title={name}
          onPointerEnter={() => setPointed(id)}
          onFocus={() => setPointed(id)}
          onPointerLeave={leave}
          onBlur={leave}
        >
          <Icon of={icon} />
          <strong>{names[index]}</strong>
          {figure && <b class={figure === '0' ? 'faint' : undefined}>{figure}</b>}
          <small>{detail}</small>
        </a>
      ))}
    </Viewport>
  );
}
