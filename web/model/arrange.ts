// Places the resources of one stack, given their sizes.
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from '@dagrejs/dagre';
import { groupBy } from '../../shared/values/groups.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Item extends Size {
  readonly key: string;
  readonly requires: readonly string[];
}

export interface Edge {
  readonly from: string;
  readonly to: string;
  readonly points: readonly Point[];
  /** One of too many to draw at once. */
  readonly crowded: boolean;
}

interface Arrangement extends Size {
  /** Top left corners. */
  readonly corners: ReadonlyMap<string, Point>;
  readonly edges: readonly Edge[];
}

/** Past these a routed drawing is mostly lines and white space: 1,000 resources make one 34,000 pixels high. */
const MOST_ROUTED = { items: 80, edges: 200 };
const GAP = 14;
const STEP = 44;
const ROW_WIDTH = 1_080;

function routed(items: readonly Item[]): Arrangement {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', nodesep: GAP, edgesep: GAP, ranksep: STEP });
  // The library keeps nodes in plain objects, so users' names are not its keys.
  const ids = new Map(items.map(({ key }, index) => [key, `n${index}`]));
  const idOf = (key: string): string => ids.get(key) ?? '';
  const pairs = items.flatMap(({ key: to, requires }) => requires.map((from) => ({ from, to })));
  for (const { key, width, height } of items) graph.setNode(idOf(key), { width, height });
  for (const { from, to } of pairs) graph.setEdge(idOf(from), idOf(to), {});
  layout(graph);
  const centre = (key: string, side: -1 | 0 | 1): Point => {
    const { x = 0, y = 0, width } = graph.node(idOf(key));
    return { x: x + (side * width) / 2, y };
  };
  const corner = ({ key, height }: Item): Point => ({
    x: centre(key, -1).x,
    y: centre(key, 0).y - height / 2,
  });
  // A column is as wide as its widest box, and a line that passes it must stay level all the way.
  const columns = groupBy(items, ({ key }) => centre(key, 0).x);
  const across = ({ x, y }: Point): Point[] => {
    const half = Math.max(0, ...(columns.get(x) ?? []).map(({ width }) => width / 2));
    return half === 0
      ? []
      : [
          { x: x - half, y },
          { x: x + half, y },
        ];
  };
  const edges = pairs.map(({ from, to }) => {
    const bends = graph.edge(idOf(from), idOf(to)).points?.slice(1, -1) ?? [];
    const [out, into] = [across(centre(from, 0)).slice(1), across(centre(to, 0)).slice(0, 1)];
    return {
      from,
      to,
      points: [centre(from, 1), ...out, ...bends.flatMap(across), ...into, centre(to, -1)],
      crowded: false,
    };
  });
  const { width = 0, height = 0 } = graph.graph();
  const lowest = Math.max(height, ...edges.flatMap(({ points }) => points.map(({ y }) => y)));
  return { width, height: lowest, corners: new Map(items.map((item) => [item.key, corner(item)])), edges };
}

/** Each layer holds what needs only the layers before it. */
function layersOf(items: readonly Item[]): Item[][] {
  const dependents = groupBy(
    items.flatMap((item) => item.requires.map((key) => ({ key, item }))),
    ({ key }) => key,
  );
  const unmet = new Map(items.map((item) => [item, item.requires.length]));
  const depths = new Map(items.filter(({ requires }) => requires.length === 0).map((item) => [item, 0]));
  let deepest = 0;
  for (const [{ key }, depth] of depths) {
    deepest = depth;
    for (const { item } of dependents.get(key) ?? []) {
      unmet.set(item, (unmet.get(item) ?? 0) - 1);
      if (unmet.get(item) === 0) depths.set(item, depth + 1);
    }
  }
  // In the midst of an update, old and new dependencies together may form a circle.
  const layers = groupBy(items, (item) => depths.get(item) ?? deepest + 1);
  return [...layers].sort(([a], [b]) => a - b).map(([, layer]) => layer);
}

/** Adds `items` below all that is there, as text wraps. */
function withRows(
  above: Arrangement,
  corners: Map<string, Point>,
  items: readonly Item[],
  room: number,
): Arrangement {
  let { width, height } = above;
  let [x, y] = [0, height === 0 ? 0 : height + STEP - GAP];
  for (const item of items) {
    if (x > 0 && x + item.width > room) [x, y] = [0, height + GAP];
    corners.set(item.key, { x, y });
    width = Math.max(width, x + item.width);
    height = Math.max(height, y + item.height);
    x += item.width + GAP;
  }
  return { width, height, corners, edges: above.edges };
}

const NOTHING: Arrangement = { width: 0, height: 0, corners: new Map(), edges: [] };

function banded(items: readonly Item[]): Arrangement {
  const corners = new Map<string, Point>();
  const bands = layersOf(items).reduce((above, layer) => withRows(above, corners, layer, ROW_WIDTH), NOTHING);
  const sizes = new Map(items.map((item) => [item.key, item]));
  const middle = (key: string, side: 0 | 1): Point => {
    const [{ x, y } = { x: 0, y: 0 }, { width, height } = NOTHING] = [corners.get(key), sizes.get(key)];
    return { x: x + width / 2, y: y + side * height };
  };
  const edges = items.flatMap(({ key: to, requires }) =>
    requires.map((from) => ({ from, to, points: [middle(from, 1), middle(to, 0)], crowded: true })),
  );
  return { ...bands, edges };
}

/** Resources with no dependencies either way go in rows below the rest. */
export function arrange(items: readonly Item[]): Arrangement {
  const required = new Set(items.flatMap(({ requires }) => requires));
  const isLinked = ({ key, requires }: Item): boolean => requires.length > 0 || required.has(key);
  const linked = items.filter(isLinked);
  const loose = items.filter((item) => !isLinked(item));
  const edges = linked.reduce((sum, { requires }) => sum + requires.length, 0);
  const isSmall = linked.length <= MOST_ROUTED.items && edges <= MOST_ROUTED.edges;
  const drawing = linked.length === 0 ? NOTHING : isSmall ? routed(linked) : banded(linked);
  const area = loose.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const room = Math.max(drawing.width, Math.min(ROW_WIDTH, Math.sqrt(2 * area)));
  return withRows(drawing, new Map(drawing.corners), loose, room);
}
