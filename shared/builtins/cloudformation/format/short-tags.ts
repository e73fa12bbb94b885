import { didYouMean, type Diagnostics, type MapNode, type SyntaxNode } from '../../../plugin.ts';
import { FUNCTIONS } from './names.ts';

const SHORT_TAGS = new Map(FUNCTIONS.map((name) => [`!${name.replace('Fn::', '')}`, name]));

/** Rewrites `!Ref x` as `{Ref: x}`, and so on. */
export function expandShortTags(root: MapNode, diagnostics: Diagnostics): MapNode {
  const expandMembers = (map: MapNode): MapNode => ({
    ...map,
    entries: new Map([...map.entries].map(([key, { at, node }]) => [key, { at, node: expand(node) }])),
  });

  function expand({ tag, ...bare }: SyntaxNode): SyntaxNode {
    const { at } = bare;
    let node: SyntaxNode = bare;
    if (bare.kind === 'list') node = { ...bare, items: bare.items.map(expand) };
    if (bare.kind === 'map') node = expandMembers(bare);
    if (tag === undefined) return node;
    const name = SHORT_TAGS.get(tag);
    if (name) return { kind: 'map', at, entries: new Map([[name, { at, node }]]) };
    const hint = didYouMean(tag.replace('Fn::', ''), SHORT_TAGS.keys());
    const exact = SHORT_TAGS.has(tag.replace('Fn::', '')) ? 'Leave out "Fn::"' : undefined;
    diagnostics.error('yaml-tag', `${tag} is not a tag of CloudFormation`, at, exact ?? hint);
    return node;
  }

  return expandMembers(root);
}
