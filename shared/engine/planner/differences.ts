import type { PartialInputs } from '../../definition/inputs.ts';
import type { Difference, ValueChange } from '../../protocol/views.ts';
import {
  EMPTY_MAP,
  identical,
  isKnown,
  isList,
  isMap,
  MASK,
  UNKNOWN,
  type PartialValue,
  type Value,
  type ValueMap,
} from '../../values/values.ts';

type Path = Difference['path'];

/** `undefined` if the two are known to be the same. */
export function valueChange(
  before: Value | undefined,
  after: PartialValue | undefined,
  secret: boolean,
): ValueChange | undefined {
  if (identical(before, after)) return undefined;
  const shown = (value: Value | undefined): Value | undefined =>
    secret && value !== undefined ? MASK : value;
  const afterwards = after === undefined || isKnown(after) ? { after: shown(after) } : { unknown: true };
  return { before: shown(before), ...afterwards, secret: secret || undefined };
}

/** Goes into a map or a list as long as that tells more. */
function changesIn(
  before: Value | undefined,
  after: PartialValue | undefined,
  path: Path,
  secret: boolean,
): (ValueChange & { path: Path })[] {
  const goesOn = !secret && after !== undefined && (before !== undefined || !isKnown(after));
  if (goesOn && isMap(after) && (before === undefined || isMap(before))) {
    return [...new Set([...after.keys(), ...(before?.keys() ?? [])])].flatMap((key) =>
      changesIn(before?.get(key), after.get(key), [...path, key], false),
    );
  }
  if (
    goesOn &&
    isList(after) &&
    (before === undefined || (isList(before) && before.length === after.length))
  ) {
    return after.flatMap((item, index) => changesIn(before?.[index], item, [...path, index], false));
  }
  const change = valueChange(before, after, secret);
  return change ? [{ ...change, path }] : [];
}

interface Known extends Pick<PartialInputs, 'secretProperties' | 'secretFacade'> {
  readonly properties: ValueMap;
  readonly metadata: ValueMap;
}

export function differencesOf(
  before: Known | undefined,
  after: PartialInputs,
  forcing: readonly string[],
): Difference[] {
  return (['properties', 'metadata'] as const).flatMap((section): Difference[] => {
    const old = before?.[section] ?? EMPTY_MAP;
    const wanted = after[section];
    if (wanted === UNKNOWN) return [{ section, path: [], unknown: true }];
    const isSecret = (key: string): boolean =>
      [before, after].some((inputs) =>
        section === 'metadata' ? inputs?.secretFacade : inputs?.secretProperties.includes(key),
      );
    return [...new Set([...wanted.keys(), ...old.keys()])].flatMap((key) => {
      const forcesReplacement = (section === 'properties' && forcing.includes(key)) || undefined;
      return changesIn(old.get(key), wanted.get(key), [key], isSecret(key)).map((change) => ({
        section,
        ...change,
        forcesReplacement,
      }));
    });
  });
}

/** They touch no resource, but decide whether it outlives the stack. */
export function policyDifferences(before: PartialInputs, after: PartialInputs): Difference[] {
  const names = { deletionPolicy: 'deletion', updateReplacePolicy: 'update_replace' } as const;
  return (['deletionPolicy', 'updateReplacePolicy'] as const).flatMap((key) => {
    const was = before[key];
    const change = was === UNKNOWN ? undefined : valueChange(was, after[key], false);
    return change ? [{ section: 'policy' as const, path: [names[key]], ...change }] : [];
  });
}

function withNulls(value: PartialValue): Value {
  if (isList(value)) return value.map(withNulls);
  if (isMap(value)) return new Map([...value].map(([key, item]) => [key, withNulls(item)]));
  return value === UNKNOWN ? null : value;
}

/** With secrets masked, and null for what is not known yet. */
export function shownInputs(inputs: PartialInputs | undefined): { properties: ValueMap; metadata: ValueMap } {
  const shown = (
    values: PartialValue | undefined,
    isSecret: (key: string) => boolean | undefined,
  ): ValueMap =>
    isMap(values)
      ? new Map([...values].map(([key, value]) => [key, isSecret(key) ? MASK : withNulls(value)]))
      : EMPTY_MAP;
  return {
    properties: shown(inputs?.properties, (key) => inputs?.secretProperties.includes(key)),
    metadata: shown(inputs?.metadata, () => inputs?.secretFacade),
  };
}
