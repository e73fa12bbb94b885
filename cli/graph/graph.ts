// A tree of resources and what each waits for, as Mermaid or DOT.
import { escaped } from '../common/terminal.ts';
import { pathKey, treeOf, type Branch } from '../common/tree.ts';

export interface GraphNode {
  readonly resource_path: readonly string[];
  readonly type: string;
  /** The resources of its own stack that come before it. */
  readonly requires: readonly string[];
  /** Only a deployed stack's have one. */
  readonly status?: string;
  /** Its condition hangs on a parameter that has no value. */
  readonly conditional?: boolean;
}

/** The IDs are made up, so that users' text appears only in labels. */
type Node = Branch<GraphNode & { readonly id: string }>;

interface Drawing {
  readonly roots: readonly Node[];
  /** From what comes first. */
  readonly edges: readonly (readonly [Node, Node])[];
}

function drawingOf(nodes: readonly GraphNode[]): Drawing {
  const roots = treeOf(
    nodes.map((node, index) => ({ ...node, id: `r${index}` })),
    ({ resource_path }) => resource_path,
  );
  const edgesAmong = (siblings: readonly Node[]): Drawing['edges'] => {
    const byPath = new Map(siblings.map((node) => [pathKey(node.resource_path), node]));
    return siblings.flatMap((node) => [
      ...node.requires.flatMap((name): Drawing['edges'] => {
        const before = byPath.get(pathKey([...node.resource_path.slice(0, -1), name]));
        return before ? [[before, node]] : [];
      }),
      ...edgesAmong(node.children),
    ]);
  };
  return { roots, edges: edgesAmong(roots) };
}

function labelOf({ resource_path, type, status, conditional }: Node): string[] {
  const remark = status?.endsWith('_COMPLETE')
    ? undefined
    : (status ?? (conditional && 'if its condition holds'));
  return [resource_path.at(-1) ?? '', type, ...(remark ? [remark] : [])].map(escaped);
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** Mermaid reads HTML, Markdown, icons, formulas and directives in a label, so all but plain characters are coded. */
function mermaidText(text: string): string {
  // It looks for formulas and icons after decoding, so their marks are parted by a character of no width.
  const coded = text
    .replace(/\$(?=\$)|:(?=fa-)/g, '$&\u2060')
    .replace(/(?<![\p{L}\d])_|_(?![\p{L}\d])|[^\p{L}\d _:./,-]/gu, (found) => `#${found.codePointAt(0)};`);
  // It also takes "style x:#35;" for a statement.
  return coded.includes('#') ? coded.replaceAll(':', '#58;') : coded;
}

export function mermaidLines(title: string, nodes: readonly GraphNode[]): string[] {
  const { roots, edges } = drawingOf(nodes);
  const lines = (node: Node): string[] => {
    const label = labelOf(node).map(mermaidText);
    if (node.children.length === 0) return [`${node.id}["${label.join('<br>')}"]`];
    return [`subgraph ${node.id}["${label.join(', ')}"]`, ...indented(node.children.flatMap(lines)), 'end'];
  };
  const arrows = edges.map(([from, to]) => `${from.id} --> ${to.id}`);
  return [
    'flowchart LR',
    ...indented([`%% ${mermaidText(escaped(title))}`, ...roots.flatMap(lines), ...arrows]),
  ];
}

/** Graphviz reads backslash escapes and HTML entities in a label. */
function dotText(lines: readonly string[]): string {
  return `"${lines.map((line) => line.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')).join('\\n')}"`;
}

export function dotLines(title: string, nodes: readonly GraphNode[]): string[] {
  const { roots, edges } = drawingOf(nodes);
  const isStack = ({ children }: Node): boolean => children.length > 0;
  const lines = (node: Node): string[] => {
    const label = `label=${dotText(labelOf(node))}`;
    if (!isStack(node)) return [`${node.id} [${label}]`];
    return [`subgraph cluster_${node.id} {`, ...indented([label, ...node.children.flatMap(lines)]), '}'];
  };
  // An arrow needs a node at each end, and is cut off at the cluster's border.
  const anchor = ({ id, children: [first] }: Node): string => (first ? anchor(first) : id);
  const arrows = edges.map(([from, to]) => {
    const ends = [
      isStack(from) && `ltail=cluster_${from.id}`,
      isStack(to) && `lhead=cluster_${to.id}`,
    ].filter(Boolean);
    return `${anchor(from)} -> ${anchor(to)}${ends.length > 0 ? ` [${ends.join(', ')}]` : ''}`;
  });
  const settings = [
    `label=${dotText([escaped(title)])}`,
    'labelloc=t',
    'rankdir=LR',
    'compound=true',
    'node [shape=box]',
  ];
  return ['digraph {', ...indented([...settings, ...roots.flatMap(lines), ...arrows]), '}'];
}
