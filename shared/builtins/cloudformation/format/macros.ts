// Macros run code in an AWS account. Only the language extensions are built in.
import {
  didYouMean,
  nodeText,
  quote,
  type MapNode,
  type ShapeReader,
  type SyntaxNode,
} from '../../../plugin.ts';

const LANGUAGE_EXTENSIONS = 'AWS::LanguageExtensions';
const EXPAND_IT = 'Expand the template first, and use the result';

/** Sections that only a macro gives a meaning. */
const MACRO_SECTIONS = new Map([
  ['Globals', 'belongs to SAM, which is not supported'],
  ['Hooks', 'is not supported'],
]);

/** The name in `Macro` or `{Name: Macro, Parameters: ...}`. */
function macroName(node: SyntaxNode): string | undefined {
  return nodeText(node.kind === 'map' ? node.entries.get('Name')?.node : node);
}

/** Reports whatever needs a macro, and gives the template without it. */
export function withoutMacros(root: MapNode, reader: ShapeReader): MapNode {
  const { diagnostics } = reader;

  function refuse(node: SyntaxNode, subject: string): void {
    const name = macroName(node);
    const sam = name?.startsWith('AWS::Serverless') ? ' (SAM)' : '';
    const message = `${subject}${name === undefined ? '' : ` ${quote(name)}${sam}`} is not supported`;
    diagnostics.error(
      'unsupported',
      message,
      node.at,
      didYouMean(name ?? '', [LANGUAGE_EXTENSIONS]) ?? EXPAND_IT,
    );
  }

  function stripMap(map: MapNode): MapNode {
    const entries = new Map(map.entries);
    for (const [key, { at, node }] of map.entries) {
      if (key === 'Fn::Transform') {
        refuse(node, key);
        entries.delete(key);
      } else entries.set(key, { at, node: strip(node) });
    }
    return { ...map, entries };
  }

  function strip(node: SyntaxNode): SyntaxNode {
    if (node.kind === 'list') return { ...node, items: node.items.map(strip) };
    return node.kind === 'map' ? stripMap(node) : node;
  }

  const entries = new Map(root.entries);
  const transform = entries.get('Transform')?.node;
  for (const node of transform?.kind === 'list' ? transform.items : transform ? [transform] : []) {
    const name = macroName(node);
    if (name === undefined) reader.wrongKind(node, 'A transform', 'the name of a macro');
    else if (name !== LANGUAGE_EXTENSIONS) refuse(node, 'The transform');
  }
  for (const [key, reason] of MACRO_SECTIONS) {
    const section = entries.get(key);
    if (section) diagnostics.error('unsupported', `The section ${key} ${reason}`, section.at);
    entries.delete(key);
  }
  return stripMap({ ...root, entries });
}
