// One picture of an operation, in no more lines than the window has.
import { durationText } from '../common/format.ts';
import { escaped, styled, type Line, type Style } from '../common/terminal.ts';
import { compareNames, descendants, treeOf, type Branch } from '../common/tree.ts';
import type { Stage, Tracked } from './tracker.ts';

type Node = Branch<Tracked>;

export interface Scene {
  readonly title: string;
  readonly status: string;
  readonly resources: readonly Tracked[];
  readonly startedAt: number;
  readonly now: number;
  readonly rows: number;
}

export const FRAME_MS = 125;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const WIDEST_NAME = 36;

const LOOKS: Readonly<Record<Stage, { mark?: string; style: Style; word: string }>> = {
  done: { mark: '✓', style: 'green', word: 'done' },
  running: { style: 'cyan', word: 'running' },
  paused: { mark: '!', style: 'yellow', word: 'paused' },
  failed: { mark: '✗', style: 'red', word: 'failed' },
  pending: { mark: '·', style: 'dim', word: 'to come' },
};

const VERBS: Readonly<Record<string, readonly [running: string, done: string]>> = {
  CREATE: ['creating', 'created'],
  UPDATE: ['updating', 'updated'],
  DELETE: ['deleting', 'deleted'],
  SUSPEND: ['suspending', 'suspended'],
  RESUME: ['resuming', 'resumed'],
  CHECK: ['checking', 'checked'],
  ADOPT: ['adopting', 'adopted'],
  SNAPSHOT: ['saving', 'saved'],
  RESTORE: ['restoring', 'restored'],
};

function countOf(resources: readonly Tracked[], stage: Stage): number {
  return resources.filter((resource) => resource.stage === stage).length;
}

function tally(resources: readonly Tracked[], stages: readonly Stage[]): string[] {
  const present = stages.filter((stage) => countOf(resources, stage) > 0);
  return present.map((stage) => `${countOf(resources, stage)} ${LOOKS[stage].word}`);
}

function doneText(resources: readonly Tracked[]): string {
  return `${countOf(resources, 'done')}/${resources.length} done`;
}

/** What needs attention comes first. The quiet resources of a stack are shown only if they all fit. */
function choose(roots: readonly Node[], room: number): Set<Node> {
  const chosen = new Set<Node>();
  const take = (nodes: readonly Node[]): void => {
    const fresh = nodes.filter((node) => !chosen.has(node));
    if (chosen.size + fresh.length <= room) for (const node of fresh) chosen.add(node);
  };
  const levels: Node[][][] = [];
  for (let trails = roots.map((root) => [root]); trails.length > 0;) {
    levels.push(trails);
    trails = trails.flatMap((trail) => trail.at(-1)?.children.map((child) => [...trail, child]) ?? []);
  }
  const urgencies: ((node: Node) => boolean)[] = [
    ({ stage }) => stage === 'paused',
    ({ stage }) => stage === 'failed',
    ({ stage, children, reason }) => stage === 'running' && (children.length > 0 || reason !== ''),
  ];
  const takeAll = (isWanted: (node: Node) => boolean): void => {
    for (const trail of levels.flat()) if (trail.slice(-1).some(isWanted)) take(trail);
  };
  urgencies.forEach(takeAll);
  // A busy group must not crowd the outline out.
  if (roots.length <= room / 2) take(roots);
  takeAll(({ stage }) => stage === 'running');
  take(roots);
  for (const node of chosen) take(node.children);
  return chosen;
}

function labelOf({ path }: Node): string {
  return '  '.repeat(path.length - 1) + escaped(path.at(-1) ?? '');
}

function detailOf({ stage, children, hook, reason, deadline }: Node, now: number): string {
  if (stage === 'paused') return `at its ${hook} hook`;
  if (children.length > 0) return doneText(descendants(children));
  const left = stage === 'running' && deadline ? `${durationText(deadline - now)} left` : '';
  return [left, stage === 'done' ? '' : reason].filter(Boolean).join(': ');
}

function rowOf(node: Node, width: number, now: number): Line {
  const { stage, action = '', startedAt, endedAt = now } = node;
  const { mark = SPINNER.charAt((now / FRAME_MS) % SPINNER.length), style, word } = LOOKS[stage];
  const verbs = VERBS[action];
  const verb = (stage === 'running' ? verbs?.[0] : stage === 'done' ? verbs?.[1] : undefined) ?? word;
  const took = startedAt === undefined || stage === 'paused' ? '' : durationText(endedAt - startedAt);
  const detail = detailOf(node, now);
  return [
    styled(style, `${mark} `),
    `${labelOf(node).padEnd(width)}  `,
    styled(style, took || detail ? verb.padEnd(10) : verb),
    styled('dim', took || detail ? took.padStart(7) : ''),
    detail && `  ${detail}`,
  ];
}

function sortMembers(nodes: Node[]): void {
  const nameOf = ({ path }: Node): string => path.at(-1) ?? '';
  if (nodes.every((node) => /^\d+$/.test(nameOf(node))))
    nodes.sort((a, b) => compareNames(nameOf(a), nameOf(b)));
  for (const { children } of nodes) sortMembers(children);
}

export function frameOf({ title, status, resources, startedAt, now, rows }: Scene): Line[] {
  const roots = treeOf(resources, ({ path }) => path);
  sortMembers(roots);
  // The heading, the foot and the cursor take a row each.
  const chosen = choose(roots, rows - 3);
  const all = descendants(roots);
  const [shown, hidden] = [all.filter((node) => chosen.has(node)), all.filter((node) => !chosen.has(node))];
  const width = Math.min(WIDEST_NAME, Math.max(0, ...shown.map((node) => labelOf(node).length)));
  const counts = [doneText(all), ...tally(all, ['running', 'paused', 'failed'])].join(', ');
  const rest = tally(hidden, ['done', 'running', 'paused', 'failed', 'pending']).join(', ');
  return [
    [
      styled('bold', title),
      `  ${status}  `,
      all.length > 0 ? `${counts}  ` : '',
      styled('dim', durationText(now - startedAt)),
    ],
    ...shown.map((node) => rowOf(node, width, now)),
    ...(hidden.length > 0 ? [[styled('dim', `  and ${hidden.length} more: ${rest}`)]] : []),
  ];
}
