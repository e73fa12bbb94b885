// A parsed pattern as a JavaScript one, and a bound on the work of matching it.
import { spellSet, withBothCases } from './characters.ts';
import type { PatternNode } from './parse.ts';

function ignoresCaseThroughout(node: PatternNode): boolean {
  if (node.kind === 'set') return node.ignoreCase && !node.ascii;
  if ('parts' in node) return node.parts.every(ignoresCaseThroughout);
  return !('body' in node) || ignoresCaseThroughout(node.body);
}

/** Group N of the pattern is named `gN`, since atomic groups need captures of their own. */
export function translate(root: PatternNode): { source: string; flags: string } {
  const byFlag = ignoresCaseThroughout(root);
  let atomicGroups = 0;
  const spell = (node: PatternNode, backwards: boolean): string => {
    switch (node.kind) {
      case 'set':
        return spellSet(node.ignoreCase && !byFlag ? withBothCases(node.set, node.ascii) : node.set);
      case 'any':
      case 'anchor':
        return node.spelling;
      case 'sequence':
        return node.parts.map((part) => spell(part, backwards)).join('');
      case 'choice':
        return `(?:${node.parts.map((part) => spell(part, backwards)).join('|')})`;
      case 'capture':
        return `(?<g${node.group}>${spell(node.body, backwards)})`;
      case 'look':
        return `${node.opener}${spell(node.body, node.opener.includes('<'))})`;
      case 'atomic': {
        if (backwards) return spell(node.body, backwards);
        const name = `a${atomicGroups++}`;
        return `(?=(?<${name}>${spell(node.body, backwards)}))\\k<${name}>`;
      }
      case 'reference':
        return `\\k<g${node.group}>`;
      case 'repeat': {
        const most = node.most === Infinity ? '' : node.most;
        return `(?:${spell(node.body, backwards)}){${node.least},${most}}${node.lazy ? '?' : ''}`;
      }
    }
  };
  return { source: spell(root, false), flags: byFlag ? 'iu' : 'u' };
}

/** Whether it may try a shorter match before a longer one. */
export function mayPreferShort(node: PatternNode): boolean {
  if ('parts' in node)
    return (node.kind === 'choice' && node.parts.length > 1) || node.parts.some(mayPreferShort);
  return (node.kind === 'repeat' && node.lazy) || ('body' in node && mayPreferShort(node.body));
}

/** At most `ways` attempts, each of at most `steps` steps. */
interface Bound {
  readonly ways: number;
  readonly steps: number;
}

function bound(node: PatternNode, length: number): Bound {
  if ('parts' in node) {
    const parts = node.parts.map((part) => bound(part, length));
    const steps = parts.reduce((sum, part) => sum + part.steps, 1);
    if (node.kind === 'choice') return { ways: parts.reduce((sum, part) => sum + part.ways, 0), steps };
    return { ways: parts.reduce((product, part) => product * part.ways, 1), steps };
  }
  if (!('body' in node)) return { ways: 1, steps: node.kind === 'reference' ? length + 1 : 1 };
  const body = bound(node.body, length);
  if (node.kind !== 'repeat' || node.most === 0) return body;
  const optional = Math.min(node.most - node.least, length + 1);
  const rounds = node.least + optional;
  return { ways: (optional + 1) * body.ways ** rounds, steps: rounds * body.steps };
}

/** An upper bound on the steps that backtracking takes to search text of this length. */
export function worstCaseSteps(root: PatternNode, length: number): number {
  const { ways, steps } = bound(root, length);
  return (length + 1) * ways * steps;
}
