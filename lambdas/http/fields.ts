// The members of a query or a body. Each reads its value and describes itself for the OpenAPI document.
// Messages leave values out, since a misplaced one may be a secret.
import { toBoolean, toInteger } from '../../shared/values/conversions.ts';
import { isList, isMap, type JsonObject, type Value, type ValueMap } from '../../shared/values/values.ts';
import { badRequest } from './errors.ts';

export interface Field<T> {
  readonly schema: JsonObject;
  readonly required?: boolean;
  /** An absent member is null. A repeated query parameter is a list. */
  read(value: Value, name: string): T;
}

export type Fields = Readonly<Record<string, Field<unknown>>>;
export type Read<F extends Fields> = { readonly [Name in keyof F]: ReturnType<F[Name]['read']> };

export function readFields<F extends Fields>(fields: F, given: ValueMap): Read<F> {
  const entries = Object.entries(fields).map(([name, field]) => [
    name,
    field.read(given.get(name) ?? null, name),
  ]);
  return Object.fromEntries(entries) as Read<F>;
}

export function refuseOthers(fields: Fields, given: ValueMap, kind: string): void {
  const other = [...given.keys()].find((name) => !Object.hasOwn(fields, name));
  if (other === undefined) return;
  throw badRequest(`Invalid ${kind} "${other}". The valid ones are ${Object.keys(fields).join(', ')}.`);
}

/** Makes optional fields of one kind. `convert` gives `undefined` for a value that is not `wanted`. */
export function fieldKind<T>(
  schema: JsonObject,
  wanted: string,
  convert: (value: NonNullable<Value>) => T | undefined,
): (description: string) => Field<T | undefined> {
  return (description) => ({
    schema: { ...schema, description },
    read(value, name) {
      if (value === null) return undefined;
      const converted = convert(value);
      if (converted !== undefined) return converted;
      throw badRequest(`The value of "${name}" must be ${wanted}.`);
    },
  });
}

export function required<T>(field: Field<T | undefined>, complaint: string): Field<T> {
  return {
    schema: field.schema,
    required: true,
    read(value, name) {
      const read = field.read(value, name);
      if (read === undefined) throw badRequest(complaint);
      return read;
    },
  };
}

function asTexts(value: Value): readonly string[] | undefined {
  const items = isList(value) ? value : [value];
  return items.every((item) => typeof item === 'string') ? items : undefined;
}

const TEXTS = { type: 'array', items: { type: 'string' } };

export const text = fieldKind({ type: 'string' }, 'text', (value) =>
  typeof value === 'string' ? value : undefined,
);

export const texts = fieldKind(TEXTS, 'text or a list of texts', asTexts);

export const commaList = fieldKind(
  { anyOf: [{ type: 'string' }, TEXTS] },
  'comma-delimited text or a list of texts',
  (value) => (typeof value === 'string' ? value.split(',').filter(Boolean) : asTexts(value)),
);

export const flag = fieldKind({ type: 'boolean' }, 'true or false', (value) =>
  typeof value === 'boolean' || (typeof value === 'string' && /^(true|false)$/i.test(value))
    ? toBoolean(value)
    : undefined,
);

const LARGEST_COUNT = 2 ** 31 - 1;

export const count = fieldKind(
  { type: 'integer', minimum: 0, maximum: LARGEST_COUNT },
  `an integer from 0 to ${LARGEST_COUNT}`,
  (value) => {
    const integer = typeof value === 'boolean' ? undefined : toInteger(value);
    return integer !== undefined && integer >= 0 && integer <= LARGEST_COUNT ? Number(integer) : undefined;
  },
);

export const map = fieldKind<ValueMap>({ type: 'object' }, 'a map', (value) =>
  isMap(value) ? value : undefined,
);

/** YAML or JSON text, or what it would be read as. */
export const document = fieldKind<string | ValueMap>(
  { type: ['string', 'object'] },
  'text or a map',
  (value) => (typeof value === 'string' || isMap(value) ? value : undefined),
);

export function choice<const T extends string>(
  options: readonly T[],
  description: string,
): Field<T | undefined> {
  const kind = fieldKind({ type: 'string', enum: options }, `one of ${options.join(', ')}`, (value) =>
    options.find((option) => option === value),
  );
  return kind(description);
}
