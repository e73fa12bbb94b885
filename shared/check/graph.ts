/** Each node, and the nodes that must come before it. Names that are not nodes are ignored. */
export type Graph = ReadonlyMap<string, readonly string[]>;

export function reversed(graph: Graph): Map<string, string[]> {
  const result = new Map([...graph.keys()].map((node): [string, string[]] => [node, []]));
  for (const [node, before] of graph) for (const other of before) result.get(other)?.push(node);
  return result;
}

/** Nodes after all that they wait for. Those in or behind a cycle are left out. */
export function inOrder(graph: Graph): string[] {
  const after = reversed(graph);
  const waiting = new Map(
    [...graph].map(([node, before]) => [node, before.filter((other) => graph.has(other)).length]),
  );
  const order = [...graph.keys()].filter((node) => waiting.get(node) === 0);
  for (const node of order) {
    for (const next of after.get(node) ?? []) {
      const left = (waiting.get(next) ?? 0) - 1;
      waiting.set(next, left);
      if (left === 0) order.push(next);
    }
  }
  return order;
}

/** Cycles that share no node. In each, a node waits for the next, and the last for the first. */
export function cyclesIn(graph: Graph): string[][] {
  const stuck = new Set(graph.keys());
  for (const node of inOrder(graph)) stuck.delete(node);
  const visited = new Set<string>();
  const cycles: string[][] = [];
  for (const start of stuck) {
    const path: string[] = [];
    let node: string | undefined = start;
    for (
      ;
      node !== undefined && !visited.has(node);
      node = graph.get(node)?.find((other) => stuck.has(other))
    ) {
      visited.add(node);
      path.push(node);
    }
    if (node !== undefined && path.includes(node)) cycles.push(path.slice(path.indexOf(node)));
  }
  return cycles;
}

/** The nodes in `wanted`, and those through which one of them waits for another. */
export function spanning(graph: Graph, wanted: ReadonlySet<string>): Graph {
  const reachable = (edges: Graph): Set<string> => {
    const found = new Set(wanted);
    for (const node of found) for (const next of edges.get(node) ?? []) found.add(next);
    return found;
  };
  const [upstream, downstream] = [reachable(graph), reachable(reversed(graph))];
  const isKept = (node: string): boolean => upstream.has(node) && downstream.has(node) && graph.has(node);
  return new Map(
    [...graph].filter(([node]) => isKept(node)).map(([node, before]) => [node, before.filter(isKept)]),
  );
}

/** Drops the weakest edge of every cycle. */
export function withoutCycles(
  graph: Graph,
  strength: (node: string, before: string) => number = () => 0,
): Graph {
  const result = new Map(graph);
  for (let cycles = cyclesIn(result); cycles.length > 0; cycles = cyclesIn(result)) {
    for (const cycle of cycles) {
      const edges = cycle.map((node, index) => [node, cycle[(index + 1) % cycle.length] ?? node] as const);
      const [node, before] = edges.reduce((weakest, edge) =>
        strength(...edge) < strength(...weakest) ? edge : weakest,
      );
      result.set(node, result.get(node)?.filter((other) => other !== before) ?? []);
    }
  }
  return result;
}
