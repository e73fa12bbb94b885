import type { Diagnostics } from '../values/diagnostics.ts';
import type { SyntaxNode } from './syntax.ts';

/** Reports every local YAML tag, so that none is silently ignored. */
export function refuseTags(node: SyntaxNode, diagnostics: Diagnostics): void {
  if (node.tag) diagnostics.error('yaml-tag', `The tag ${node.tag} has no meaning here`, node.at);
  if (node.kind === 'list') for (const item of node.items) refuseTags(item, diagnostics);
  if (node.kind === 'map') for (const entry of node.entries.values()) refuseTags(entry.node, diagnostics);
}
