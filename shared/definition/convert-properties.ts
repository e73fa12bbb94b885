// Holds property values to their schemas, converting as Heat does.
import { violation } from '../template/constraints.ts';
import type { ConstraintPlugin } from '../template/template.ts';
import { toNumber, truncated } from '../values/conversions.ts';
import { didYouMean, messageOf } from '../values/diagnostics.ts';
import { asWritten, partOf, type Spelling } from '../values/spelling.ts';
import { pythonText, quote } from '../values/text.ts';
import {
  identical,
  isKnown,
  isList,
  isMap,
  UNKNOWN,
  type PartialMap,
  type PartialValue,
  type Value,
} from '../values/values.ts';
import { declared, type PropertySchema, type PropertySchemas, type PropertyType } from './resource-plugin.ts';

export type PropertyPath = readonly (string | number)[];

interface PropertyReporter {
  readonly constraints: ReadonlyMap<string, ConstraintPlugin>;
  /** The values are from a format with `scalarsAreText`. */
  readonly scalarsAreText?: boolean;
  /** They are from a template that is not a legacy one, so nothing may be dropped from them. */
  readonly isStrict?: boolean;
  isSecret(property: string): boolean;
  report(code: string, problem: string, path: PropertyPath, hint?: string): void;
}

/** What null stands for. */
const EMPTY_VALUES: Readonly<Record<PropertyType, Value>> = {
  string: '',
  integer: 0n,
  number: 0n,
  boolean: false,
  list: [],
  map: new Map(),
  any: null,
};

function toFlag(value: Value): boolean | undefined {
  if (typeof value === 'string' && /^(?:true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  return typeof value === 'boolean' ? value : undefined;
}

const CONVERSIONS: Record<PropertyType, readonly [problem: string, (value: Value) => Value | undefined]> = {
  // A float that gets here has no spelling, and may have been 3.10 before it was 3.1.
  string: [
    'is not text',
    (value) => (typeof value === 'object' || typeof value === 'number' ? undefined : pythonText(value)),
  ],
  integer: ['is not an integer', truncated],
  number: ['is not a number', toNumber],
  boolean: ['is not true or false', toFlag],
  list: ['is not a list', (value) => (isList(value) ? value : undefined)],
  map: ['is not a map', (value) => (isMap(value) ? value : undefined)],
  any: ['', (value) => value],
};

/** Throws a phrase such as "is not a number". */
export function convertToType(type: PropertyType, value: Value): Value {
  if (value === null) return EMPTY_VALUES[type];
  const [problem, convert] = CONVERSIONS[type];
  const converted = convert(value);
  if (converted === undefined) throw new Error(problem);
  return converted;
}

/** The name under which a property was given. Templates that pass on several spellings leave the others blank. */
export function givenName(given: PartialMap, name: string, schema: PropertySchema | undefined): string {
  const names = [name, ...(schema?.formerly ?? [])].filter((one) => given.has(one));
  return names.find((one) => !isBlank(given.get(one))) ?? names[0] ?? name;
}

function isBlank(value: PartialValue | undefined): boolean {
  return value === null || value === '';
}

function currentName(schemas: PropertySchemas, name: string): string {
  if (declared(schemas, name)) return name;
  return Object.keys(schemas).find((one) => schemas[one]?.formerly?.includes(name)) ?? name;
}

/** Converts and checks a map of properties, and adds defaults. A value at fault becomes `UNKNOWN`. */
export function convertProperties(
  given: PartialMap,
  schemas: PropertySchemas,
  reporter: PropertyReporter,
  { path = [], open = false, spelling }: { path?: PropertyPath; open?: boolean; spelling?: Spelling } = {},
): PartialMap {
  const converted = new Map<string, PartialValue>();
  for (const [name, value] of given) {
    const current = currentName(schemas, name);
    const schema = declared(schemas, current);
    const own = partOf(spelling, name);
    const chosen = schema?.formerly ? givenName(given, current, schema) : name;
    if (chosen !== name) {
      const other = given.get(chosen) ?? null;
      if (!isBlank(value) && isKnown(value) && isKnown(other) && !identical(value, other))
        reporter.report('bad-property', `is another name for "${chosen}", which has another value`, [
          ...path,
          name,
        ]);
    } else if (schema) converted.set(current, convertProperty(value, schema, reporter, [...path, name], own));
    else if (open) converted.set(name, reporter.scalarsAreText ? asWritten({ value, spelling: own }) : value);
    else
      reporter.report(
        'unknown-property',
        'is not known',
        [...path, name],
        didYouMean(name, Object.keys(schemas)),
      );
  }
  for (const [name, schema] of Object.entries(schemas)) {
    if (converted.has(name)) continue;
    if (schema.default !== undefined)
      converted.set(name, convertProperty(schema.default, schema, reporter, [...path, name]));
    else if (schema.required) {
      reporter.report('missing-property', 'is required', [...path, name]);
      converted.set(name, UNKNOWN);
    }
  }
  return converted;
}

function convertProperty(
  given: PartialValue,
  schema: PropertySchema,
  reporter: PropertyReporter,
  path: PropertyPath,
  spelling?: Spelling,
): PartialValue {
  let value = given ?? schema.default ?? null;
  if (value === UNKNOWN) return value;
  if (schema.type === 'string' && typeof value !== 'object') {
    value = asWritten({ value, spelling }, () => true);
    if (reporter.scalarsAreText && typeof value === 'boolean') value = String(value);
  }
  const refuse = (problem: string): PartialValue => {
    const isSecret = schema.secret || reporter.isSecret(String(path[0]));
    reporter.report(
      isSecret ? 'hidden-value' : 'bad-property',
      `is wrong: ${isSecret ? 'its value' : quote(given)} ${problem}`,
      path,
    );
    return UNKNOWN;
  };
  const { isStrict } = reporter;
  if (isStrict && schema.type === 'integer' && typeof value === 'number' && !Number.isInteger(value))
    return refuse('is not an integer');
  try {
    if (isKnown(value))
      value = schema.convert ? schema.convert(value, spelling, isStrict) : convertToType(schema.type, value);
    else if (schema.convert) return UNKNOWN;
    else convertToType(schema.type, isList(value) ? [] : new Map());
  } catch (error) {
    return refuse(messageOf(error));
  }
  const { items } = schema;
  if (isList(value) && items)
    value = value.map((item, index) =>
      convertProperty(item, items, reporter, [...path, index], partOf(spelling, index)),
    );
  if (isMap(value) && schema.schema)
    value = convertProperties(value, schema.schema, reporter, { path, spelling });
  if (given === null || value === null || !isKnown(value)) return value;
  for (const constraint of schema.constraints ?? []) {
    const problem = violation(constraint, value, reporter.constraints);
    if (problem) return refuse(problem);
  }
  return value;
}
