// Reads the cases, and judges what a run observed. README.md describes their format.
import { readdirSync, readFileSync } from 'node:fs';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { readDocument } from '../../shared/syntax/document.ts';
import { nodeValue } from '../../shared/syntax/syntax.ts';
import { jsonText, pythonText } from '../../shared/values/text.ts';
import { equal, follow, isList, isMap, type Value, type ValueMap } from '../../shared/values/values.ts';

const FOLDER = new URL('cases/', import.meta.url);

export interface Case {
  readonly name: string;
  readonly steps: readonly ValueMap[];
  /** What Heat answered to each step. */
  readonly recorded: readonly ValueMap[];
}

export interface Observation {
  readonly seen: ValueMap;
  /** The error or the status reason. */
  readonly text: string;
}

export function textAt(value: Value, ...path: string[]) {
  return pythonText(follow(value, path) ?? '');
}

export function listAt(value: Value, ...path: string[]) {
  const found = follow(value, path);
  return isList(found) ? found : [];
}

// Integers and floats must reach the API as they were written, which JSON.parse would not allow.
function read(file: string) {
  return nodeValue(readDocument(file, readFileSync(new URL(file, FOLDER), 'utf8'), new Diagnostics()));
}

export function topics() {
  return readdirSync(FOLDER).flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? []);
}

export function casesOf(topic: string): Case[] {
  const answers = read(`${topic}.expected.json`);
  return listAt(read(`${topic}.yaml`)).map((written) => {
    const name = textAt(written, 'name');
    const steps = listAt(written, 'steps') as ValueMap[];
    const recorded = listAt(answers, name) as ValueMap[];
    if (steps.length === 0 || recorded.length !== steps.length)
      throw new Error(`${topic}/${name} needs one recorded answer for each step`);
    return { name, steps, recorded };
  });
}

/** JSON equality in which 1 equals 1.0 but not true. */
function same(a: Value = null, b: Value = null): boolean {
  if (isMap(a) && isMap(b))
    return a.size === b.size && [...a].every(([key, item]) => b.has(key) && same(item, b.get(key)));
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, index) => same(item, b[index]));
  return equal(a, b) && (typeof a === 'boolean') === (typeof b === 'boolean');
}

function wanted(step: ValueMap, recorded: ValueMap): ValueMap {
  const instead = step.get('instead');
  if (!isMap(instead)) return recorded;
  const want = new Map([...recorded, ...instead]);
  want.delete('because');
  // A refusal has only its status, and a stack has none.
  const absent = want.get('result') === 'refused' ? ['resources', 'outputs'] : ['http'];
  for (const key of absent) want.delete(key);
  return want;
}

/** What is wrong with the observation of a step; `undefined` if it conforms. */
export function faultOf(step: ValueMap, recorded: ValueMap, { seen, text }: Observation) {
  const want = wanted(step, recorded);
  const isRefusedEarly = step.get('may_refuse') === true && seen.get('result') === 'refused';
  if (!isRefusedEarly && !same(seen, want)) {
    const shown = (value: Value | undefined) => (value === undefined ? 'nothing' : jsonText(value));
    const differences = [...new Set([...want.keys(), ...seen.keys()])]
      .filter((key) => seen.has(key) !== want.has(key) || !same(seen.get(key), want.get(key)))
      .map((key) => `${key}: got ${shown(seen.get(key))}, want ${shown(want.get(key))}`);
    return `${differences.join('; ')} ${text}`;
  }
  const missing = listAt(step, 'mentions')
    .map(pythonText)
    .filter((word) => !text.toLowerCase().includes(word.toLowerCase()));
  return missing.length > 0 ? `the error does not mention ${missing.join(', ')}: ${text}` : undefined;
}
