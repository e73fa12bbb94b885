// CloudFormation's parameter files: the AWS CLI's two lists, and CodePipeline's template configuration.
import { isFalsy, toBoolean } from '../values/conversions.ts';
import type { ShapeReader } from '../syntax/shape.ts';
import {
  nodeText,
  nodeValue,
  setEntry,
  spelledValue,
  type MapEntry,
  type SyntaxNode,
} from '../syntax/syntax.ts';
import { UNKNOWN } from '../values/values.ts';
import type { Setting } from './environment.ts';

const CONFIGURATION_KEYS = ['Parameters', 'Tags', 'StackPolicy'];
const ITEM_KEYS = ['ParameterKey', 'ParameterValue', 'UsePreviousValue', 'ResolvedValue'];

export function isParameterFile(root: SyntaxNode): boolean {
  return root.kind === 'list' || (root.kind === 'map' && root.entries.has('Parameters'));
}

export function settingsOf(entries: ReadonlyMap<string, MapEntry>): Map<string, Setting> {
  return new Map([...entries].map(([name, { at, node }]) => [name, { ...spelledValue(node), at }]));
}

export function readParameterFile(root: SyntaxNode, shape: ShapeReader): Map<string, Setting> {
  if (root.kind === 'list') return readList(root.items, shape);
  const fields = shape.fields(root, 'A parameter file', CONFIGURATION_KEYS);
  for (const [key, { at, node }] of fields?.entries ?? []) {
    if (key !== 'Parameters' && !isFalsy(nodeValue(node)))
      shape.diagnostics.error(
        'unsupported',
        `Calor cannot follow the ${key} of a parameter file`,
        at,
        'Remove it',
      );
  }
  const parameters = fields?.optional('Parameters');
  return parameters?.kind === 'list'
    ? readList(parameters.items, shape)
    : settingsOf(shape.entries(parameters, '"Parameters"'));
}

function readList(items: readonly SyntaxNode[], shape: ShapeReader): Map<string, Setting> {
  const { diagnostics } = shape;
  const entries = new Map<string, MapEntry>();
  const kept = new Map<string, Setting>();
  for (const item of items) {
    const { at } = item;
    if (item.kind !== 'map') {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(nodeText(item) ?? '') ?? [];
      if (name && value !== undefined)
        setEntry(entries, name, { at, node: { kind: 'scalar', at, value } }, diagnostics);
      else
        diagnostics.error(
          'wrong-kind',
          'An item of a parameter file must be "KEY=VALUE", or have a ParameterKey',
          at,
        );
      continue;
    }
    const fields = shape.fields(item, 'An item of a parameter file', ITEM_KEYS);
    const name = shape.text(fields?.required('ParameterKey'), 'ParameterKey');
    const flag = fields?.optional('UsePreviousValue');
    const keepsPrevious = flag ? toBoolean(nodeValue(flag)) === true : false;
    const node = fields?.optional('ParameterValue');
    if (name === undefined) continue;
    if (keepsPrevious && !(node && nodeValue(node) !== ''))
      kept.set(name, { value: UNKNOWN, at, keepsPrevious });
    else if (node && !keepsPrevious) setEntry(entries, name, { at: node.at, node }, diagnostics);
    else
      diagnostics.error(
        'bad-parameter',
        `Parameter "${name}" needs either ParameterValue or UsePreviousValue`,
        at,
      );
  }
  return new Map([...kept, ...settingsOf(entries)]);
}
