import { parseJson, parseWrittenJson } from '../syntax/json.ts';
import { toBoolean, toNumber } from '../values/conversions.ts';
import { isTemplateError, messageOf, mistake, type Position } from '../values/diagnostics.ts';
import { checkResultSize } from '../values/size.ts';
import { spellingOf, textsWritten, type Spelled } from '../values/spelling.ts';
import { pythonJson, pythonText, quote, scalarText } from '../values/text.ts';
import { isList, isMap, type PartialValue, type Value } from '../values/values.ts';
import { violation } from './constraints.ts';
import type { ConstraintPlugin, ParameterSchema, ParameterType } from './template.ts';

function refuse(phrase: string): never {
  throw new Error(phrase);
}

function toList(value: Value): string[] {
  if (isList(value)) return value.map(pythonText);
  if (value === null || value === '') return [];
  if (typeof value !== 'string') refuse('is not a list or comma-delimited text');
  const items = value.split(',');
  checkResultSize({ items: items.length });
  return items;
}

/** To CloudFormation every scalar is text, so a lone number is a list of one. */
function toTrimmedList(value: Value, kind: 'text' | 'number'): Value {
  const texts = isList(value)
    ? value.map((item) => scalarText(item) ?? pythonText(item))
    : toList(scalarText(value) ?? value);
  const items = texts.map((item) => item.trim());
  const misfit = kind === 'number' ? items.findIndex((item) => toNumber(item) === undefined) : -1;
  return misfit < 0 ? items : refuse(`is not a list of numbers: item ${misfit + 1} is not a number`);
}

function toJson(value: Value, parse = parseJson): Value {
  if (typeof value !== 'string' || value === '') return value;
  try {
    return parse(value);
  } catch (error) {
    const [cause] = isTemplateError(error) ? error.diagnostics : [];
    if (!cause?.at) throw error;
    return refuse(`is not JSON (line ${cause.at.line}, column ${cause.at.column}: ${cause.message})`);
  }
}

/** Throws a phrase with no value in it, such as "is not a number". */
export function convertParameter(type: ParameterType, value: Value): Value {
  switch (type) {
    case 'string':
      return value === null ? '' : pythonText(value);
    case 'number':
      // Heat counts a boolean as a number, and leaves it as it is.
      return typeof value === 'boolean' ? value : (toNumber(value) ?? refuse('is not a number'));
    case 'boolean':
      return toBoolean(value) ?? refuse('is not a boolean, such as true, false, yes or no');
    case 'comma_delimited_list':
      return toList(value);
    case 'json':
      return toJson(value);
  }
}

/** The value with text as it was written, in the places where a parameter of this type holds text. */
export function writtenFor<T extends PartialValue>(type: ParameterType | undefined, given: Spelled<T>): T {
  if (isMap(given.value)) return given.value;
  const holdsText = type === 'comma_delimited_list' || (type === 'string' && !isList(given.value));
  return holdsText ? textsWritten(given) : given.value;
}

/** Throws a phrase, as `convertParameter` does. */
export function convertFor({ type, items, dialect }: ParameterSchema, value: Value): Value {
  if (dialect === 'text' && type === 'string' && typeof value === 'boolean') return String(value);
  // CloudFormation splits blank text like any other.
  if (dialect === 'text' && items === 'text' && value === '') return [''];
  if (items) return toTrimmedList(value, items);
  return dialect && type === 'json' ? toJson(value, parseWrittenJson) : convertParameter(type, value);
}

/** The spelling that stays with a parameter's converted value. To CloudFormation a number is text too. */
export function boundSpelling(
  { type, dialect }: ParameterSchema,
  given: Spelled,
  value: Value,
): Spelled['spelling'] {
  const isText = typeof given.value === 'string';
  if (type === 'json') return isText ? spellingOf(value) : given.spelling;
  if (type !== 'number' || dialect !== 'text') return undefined;
  return isText ? (given.value === scalarText(value) ? undefined : given.value) : given.spelling;
}

/** A converted value as the API shows it. */
export function parameterText(type: ParameterType, value: Value): string {
  if (type === 'json') return pythonJson(value, false);
  return isList(value) ? value.map(pythonText).join(',') : pythonText(value);
}

/** Converts a value and checks it against the parameter's constraints. Throws a `TemplateError`. */
export function parameterValue(
  schema: ParameterSchema,
  given: Value,
  customConstraints: ReadonlyMap<string, ConstraintPlugin>,
  { at = schema.at, secret = false }: { readonly at?: Position; readonly secret?: boolean } = {},
): Value {
  const refusal = (phrase: string): Error =>
    schema.hidden || secret
      ? mistake('hidden-value', `Parameter "${schema.name}": the hidden value ${phrase}`, at)
      : mistake('bad-parameter', `Parameter "${schema.name}": ${quote(given)} ${phrase}`, at);
  let value: Value;
  try {
    value = convertFor(schema, given);
  } catch (error) {
    throw refusal(isTemplateError(error) ? `cannot be read: ${error.message}` : messageOf(error));
  }
  for (const constraint of schema.constraints) {
    const phrase = violation(constraint, value, customConstraints);
    if (phrase !== undefined) throw refusal(phrase);
  }
  return value;
}
