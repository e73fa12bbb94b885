import { Diagnostics } from '../values/diagnostics.ts';
import { readJson } from './json.ts';
import { asWritten, partOf, spellingOf, type Spelling } from '../values/spelling.ts';
import { spelledValue } from './syntax.ts';
import { keyText } from '../values/text.ts';
import { identical, isList, isMap, type Scalar, type Value } from '../values/values.ts';
import { plainScalar } from '../values/yaml-scalars.ts';

/** Text that is read back as the value with its spelling; `undefined` if it has none. */
export function spelledDocument(whole: Value): string | undefined {
  const all = spellingOf(whole);
  const write = (value: Value, spelling: Spelling | undefined, isYaml: boolean): string => {
    const inner = (item: Value, key: string | number): string => write(item, partOf(spelling, key), isYaml);
    if (isList(value)) return `[${value.map(inner).join(', ')}]`;
    if (isMap(value))
      return `{${[...value].map(([key, item]) => `${quoted(key)}: ${inner(item, key)}`).join(',\n')}}`;
    if (typeof value === 'string') return quoted(value);
    const text = keyText(asWritten<Scalar>({ value, spelling }, () => true));
    // To YAML, 1e3 is text.
    return isYaml && !Object.is(plainScalar(text), value) ? `!!float ${text}` : text;
  };
  if (all === undefined) return undefined;
  const json = write(whole, all, false);
  const node = new Diagnostics().attempt(() => readJson('', json, new Diagnostics()));
  return node && identical(spelledValue(node).spelling, all) ? json : `---\n${write(whole, all, true)}\n`;
}

/** JSON's quotes, with escapes for what YAML takes for a line break or does not allow. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
