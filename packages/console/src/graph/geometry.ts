export const NODE = { width: 216, height: 50 };

export interface Point {
  x: number;
  y: number;
}

/** What decides the layout: node ids, and edges as from, to and the width of the label. */
export interface Shape {
  nodes: string[];
  edges: [string, string, number][];
}

/** Centres of nodes and routes of edges, in the order of the shape. */
export interface Layout {
  width: number;
  height: number;
  nodes: Point[];
  edges: { points: Point[]; label?: Point }[];
}

/** A curve that leaves and meets each point horizontally. */
export function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const previous = points[index - 1];
      if (!previous) return `M${x},${y}`;
      const middle = (previous.x + x) / 2;
      return `C${middle},${previous.y} ${middle},${y} ${x},${y}`;
    })
    .join('');
}
