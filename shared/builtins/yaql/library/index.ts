import type { Overload } from '../common/signature.ts';
import { AGGREGATES } from './aggregates.ts';
import { BRANCHING } from './branching.ts';
import { DATES } from './dates.ts';
import { DICTS } from './dicts.ts';
import { FORMAT } from './format.ts';
import { GENERATORS } from './generators.ts';
import { LISTS } from './lists.ts';
import { MATH } from './math.ts';
import { QUERIES } from './queries.ts';
import { REGEX } from './regex.ts';
import { SETS } from './sets.ts';
import { STRINGS } from './strings.ts';
import { SYSTEM } from './system.ts';

const TOPICS = [
  STRINGS,
  FORMAT,
  REGEX,
  MATH,
  DICTS,
  SETS,
  LISTS,
  QUERIES,
  AGGREGATES,
  GENERATORS,
  BRANCHING,
  SYSTEM,
  DATES,
];

function byName(overloads: readonly Overload[]): Map<string, Overload[]> {
  const library = new Map<string, Overload[]>();
  for (const overload of overloads) {
    for (const name of overload.names) library.set(name, [...(library.get(name) ?? []), overload]);
  }
  return library;
}

/** A call runs the first overload of its name that its arguments fit. */
export const LIBRARY: ReadonlyMap<string, readonly Overload[]> = byName(TOPICS.flat());

/** Functions of YAQL's manual that are left out, each with the reason. */
export const REFUSED: ReadonlyMap<string, string> = new Map([
  ['now', 'reads the clock'],
  ['localtz', "reads the host's time zone"],
  ['random', 'is random'],
]);
