import { Graph, layout } from '@dagrejs/dagre';
import { type Layout, NODE, type Point, type Shape } from './geometry.js';

const MARGIN = 28;
const GAP = 16;
const ARROW = 10;
const LOOSE_COLUMNS = 4;

function route(from: Point, to: Point, bends: Point[], labelWidth: number, label?: Point): Point[] {
  const direction = to.x > from.x ? 1 : -1;
  const straighten = (bend: Point): Point[] => {
    const reach = (bend.x === label?.x ? labelWidth / 2 : 0) * direction;
    return reach
      ? [
          { x: bend.x - reach, y: bend.y },
          { x: bend.x + reach, y: bend.y },
        ]
      : [bend];
  };
  const side = (NODE.width / 2) * direction;
  // Between neighbouring columns an edge without a label needs no bend.
  const middle = bends.length === 1 && !labelWidth ? [] : bends.flatMap(straighten);
  return [
    { x: from.x + side, y: from.y },
    ...middle,
    { x: to.x - side - ARROW * direction, y: to.y },
    { x: to.x - side, y: to.y },
  ];
}

function arrange({ nodes, edges }: Shape): Layout {
  // Nodes go by number, since dagre keeps them as properties of plain objects.
  const numbers = new Map(nodes.map((id, index) => [id, `n${index}`]));
  const numbered = edges.map(([from, to, width]) => ({
    v: numbers.get(from) as string,
    w: numbers.get(to) as string,
    width,
  }));
  const connected = new Set(numbered.flatMap(({ v, w }) => [v, w]));
  const graph = new Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: GAP, edgesep: 12, ranksep: 104, marginx: MARGIN, marginy: MARGIN });
  for (const id of numbers.values()) if (connected.has(id)) graph.setNode(id, { ...NODE });
  for (const { v, w, width } of numbered) graph.setEdge(v, w, width ? { width, height: 20, labelpos: 'c' } : {});
  if (connected.size) layout(graph);

  // Nodes without an edge would stretch the first column, so they form a grid below the rest.
  let { width = 0, height = 0 } = graph.graph();
  const top = Math.max(MARGIN, height);
  let loose = 0;
  const placeLoose = (): Point => {
    const x = MARGIN + (loose % LOOSE_COLUMNS) * (NODE.width + GAP) + NODE.width / 2;
    const y = top + Math.floor(loose++ / LOOSE_COLUMNS) * (NODE.height + GAP) + NODE.height / 2;
    width = Math.max(width, x + NODE.width / 2 + MARGIN);
    height = y + NODE.height / 2 + MARGIN;
    return { x, y };
  };
  const centres = [...numbers.values()].map((id): Point => graph.node(id) ?? placeLoose());
  const routes = numbered.map(({ v, w, width: labelWidth }) => {
    const { points, x, y } = graph.edge(v, w);
    const label = labelWidth ? { x, y } : undefined;
    return { label, points: route(graph.node(v), graph.node(w), points.slice(1, -1), labelWidth, label) };
  });
  return { width, height, nodes: centres, edges: routes };
}

addEventListener('message', (event: MessageEvent<Shape>) => postMessage(arrange(event.data)));
