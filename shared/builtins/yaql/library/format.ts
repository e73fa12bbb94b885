// `format`, which follows Python's `str.format`.
import { quote } from '../../../plugin.ts';
import { literalText, plainText } from '../common/convert.ts';
import { fail } from '../common/failure.ts';
import { Dict, isList, type Item } from '../common/items.ts';
import { joinText, spend } from '../common/meter.ts';
import type { Named } from '../common/scope.ts';
import { ANY, either, KEYWORDS, rest, TEXT, type Overload } from '../common/signature.ts';
import { applySpecification } from './format-specification.ts';
import { charactersOf } from './strings.ts';

const PIECE = /[^{}]+|\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const FIELD = /^([^.[!:]*)((?:\[[^\]]+\])*)(?:!([rs]))?(?::(.*))?$/s;

function indexed(item: Item | undefined, key: string): Item | undefined {
  const isPosition = /^\d{1,15}$/.test(key);
  if (item instanceof Dict) return item.get(isPosition ? BigInt(key) : key);
  if (!isPosition) return undefined;
  if (typeof item === 'string') return charactersOf(item)[Number(key)];
  return isList(item) ? item[Number(key)] : undefined;
}

function format(template: string, args: readonly Item[], named: Named): string {
  let automatic = 0;
  let isNumbered = false;
  const argument = (name: string): Item | undefined => {
    if (/\D/.test(name)) return named.get(name);
    isNumbered ||= name !== '';
    const position = name === '' ? automatic++ : Number(name);
    return isNumbered && automatic > 0 ? fail('format() cannot mix {} with numbered fields') : args[position];
  };
  const fill = (field: string): string => {
    spend(10);
    const [, name = '', path = '', conversion, specification = ''] =
      FIELD.exec(field) ?? fail(`format() does not support the field ${quote(field)}`);
    const item = (path.match(/(?<=\[)[^\]]+/g) ?? []).reduce(indexed, argument(name));
    if (item === undefined) return fail(`format() has no value for ${quote(`{${field}}`)}`);
    const converted = conversion === 'r' ? literalText(item) : conversion === 's' ? plainText(item) : item;
    return specification
      ? applySpecification(converted, joinText(pieces(specification)))
      : plainText(converted);
  };
  function* pieces(text: string): Generator<string> {
    spend(text.length / 2);
    for (const [piece, field] of text.matchAll(PIECE)) {
      if (field !== undefined) yield fill(field);
      else if (piece === '{' || piece === '}') fail(`format() found a lone "${piece}"`);
      else yield piece === '{{' || piece === '}}' ? piece.charAt(0) : piece;
    }
  }
  return joinText(pieces(template));
}

export const FORMAT: readonly Overload[] = [
  // The first name is one that no keyword argument can have.
  either('format', { '(text)': TEXT, args: rest(ANY), named: KEYWORDS }, ({ '(text)': text, args, named }) =>
    format(text, args, named),
  ),
];
