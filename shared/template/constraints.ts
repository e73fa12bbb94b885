import { isTemplateError, type Diagnostics } from '../values/diagnostics.ts';
import { toBoolean, toNumber } from '../values/conversions.ts';
import { compilePattern } from '../values/patterns/pattern.ts';
import { TimeLimit } from '../values/patterns/time-limit.ts';
import type { Bound, Constraint, ConstraintPlugin, ParameterType } from './template.ts';
import { pythonText, quote, someOf, textLength } from '../values/text.ts';
import { equal, isList, isMap, isNumber, type Value } from '../values/values.ts';

interface Bounds {
  readonly min?: Bound;
  readonly max?: Bound;
}

const MOST_VALUES_SHOWN = 20;

const SUITED_TYPES: Readonly<Record<Constraint['kind'], readonly ParameterType[]>> = {
  length: ['string', 'comma_delimited_list', 'json'],
  range: ['number'],
  modulo: ['number'],
  allowed_values: ['string', 'number', 'boolean', 'comma_delimited_list'],
  allowed_pattern: ['string'],
  custom_constraint: ['string', 'number', 'boolean', 'comma_delimited_list'],
};

function isWithin(number: Bound | undefined, { min, max }: Bounds): boolean {
  if (number === undefined) return false;
  return (min === undefined || number >= min) && (max === undefined || number <= max);
}

function boundsText({ min, max }: Bounds): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return equal(min, max) ? `exactly ${min}` : `from ${min} to ${max}`;
}

function lengthOf(value: Value): number | undefined {
  if (typeof value === 'string') return textLength(value);
  if (isList(value)) return value.length;
  return isMap(value) ? value.size : undefined;
}

function wholeNumber(value: Value): bigint | undefined {
  const number = toNumber(value);
  return typeof number === 'bigint' || Number.isInteger(number) ? BigInt(number ?? 0) : undefined;
}

function isOnStep(value: Value, step: Bound, offset: Bound): boolean {
  const [number, stride, start] = [value, step, offset].map(wholeNumber);
  return number !== undefined && start !== undefined && !!stride && (number - start) % stride === 0n;
}

/** An allowed value is converted to the kind of the value that it is compared with, but not to an item's. */
function isAllowed(value: Value, allowed: readonly Value[]): boolean {
  if (isList(value)) {
    const exact = new Set(allowed);
    return value.every((item) => exact.has(item) || allowed.some((candidate) => equal(item, candidate)));
  }
  return allowed.some((candidate) => {
    if (typeof value === 'string') return value === pythonText(candidate);
    if (typeof value === 'boolean') return value === toBoolean(candidate);
    return equal(value, isNumber(value) ? (toNumber(candidate) ?? null) : candidate);
  });
}

function patternFault(pattern: string, anyMatch: boolean, value: Value): string | undefined {
  try {
    const compiled = compilePattern(pattern);
    const time = new TimeLimit();
    const matches = (text: Value): boolean =>
      typeof text === 'string' &&
      (anyMatch ? compiled.canMatchWhole(text, time) : compiled.matchesWhole(text, time));
    if (isList(value) ? value.every(matches) : matches(value)) return undefined;
    return `must ${isList(value) ? 'hold only items that ' : ''}match the pattern ${pattern}`;
  } catch (error) {
    if (!isTemplateError(error)) throw error;
    return `cannot be checked: ${error.message}`;
  }
}

function customFault(plugin: ConstraintPlugin | undefined, value: Value): string | undefined {
  try {
    return plugin?.check(value);
  } catch (error) {
    // Its message may quote a hidden value.
    return `cannot be checked: the constraint ${plugin?.name} threw ${error instanceof Error ? error.name : 'an error'}`;
  }
}

function fault(
  constraint: Constraint,
  value: Value,
  customConstraints: ReadonlyMap<string, ConstraintPlugin>,
): string | undefined {
  switch (constraint.kind) {
    case 'length':
      return isWithin(lengthOf(value), constraint)
        ? undefined
        : `must have a length that is ${boundsText(constraint)}`;
    case 'range':
      return isWithin(toNumber(value), constraint) ? undefined : `must be ${boundsText(constraint)}`;
    case 'modulo': {
      const { step, offset } = constraint;
      if (isOnStep(value, step, offset)) return undefined;
      return `must be a multiple of ${step}${offset ? `, plus ${offset}` : ''}`;
    }
    case 'allowed_values':
      if (isAllowed(value, constraint.values)) return undefined;
      return `must ${isList(value) ? 'hold only' : 'be one of'} ${someOf(constraint.values.map(quote), MOST_VALUES_SHOWN)}`;
    case 'allowed_pattern':
      return patternFault(constraint.pattern, constraint.anyMatch ?? false, value);
    case 'custom_constraint':
      return customFault(customConstraints.get(constraint.name), value);
  }
}

/**
 * What is wrong with a converted value, as a phrase that does not show it: "must be from 1 to 5". A custom
 * constraint that nobody provides is left for validation to report.
 */
export function violation(
  constraint: Constraint,
  value: Value,
  customConstraints: ReadonlyMap<string, ConstraintPlugin>,
): string | undefined {
  const phrase = fault(constraint, value, customConstraints);
  return phrase !== undefined && constraint.description ? `${phrase}: ${constraint.description}` : phrase;
}

function moduloFault(step: Bound, offset: Bound): string | undefined {
  const [stride, start] = [step, offset].map(wholeNumber);
  if (stride === undefined || start === undefined) return 'needs whole numbers';
  if (stride === 0n) return 'cannot have a step of 0';
  if (stride * start < 0n) return 'needs a step and an offset of the same sign';
  return start * start < stride * stride ? undefined : 'needs an offset that is smaller than its step';
}

function declarationFault(constraint: Constraint, type: ParameterType): string | undefined {
  if (!SUITED_TYPES[constraint.kind].includes(type)) return `does not apply to the type ${type}`;
  if (constraint.kind === 'modulo') return moduloFault(constraint.step, constraint.offset);
  if (constraint.kind === 'allowed_values') {
    const convert = type === 'number' ? toNumber : type === 'boolean' ? toBoolean : pythonText;
    const misfit = constraint.values.find((value) => convert(value) === undefined);
    return misfit === undefined ? undefined : `lists ${quote(misfit)}, which is not a ${type}`;
  }
  if (constraint.kind !== 'length' && constraint.kind !== 'range') return undefined;
  const { kind, min, max } = constraint;
  if (min === undefined && max === undefined) return 'needs a minimum or a maximum';
  if (kind === 'length' && (typeof min === 'number' || typeof max === 'number')) return 'needs whole numbers';
  return min !== undefined && max !== undefined && min > max ? 'has a minimum above its maximum' : undefined;
}

/** Reports a constraint that does not suit its parameter's type, or that is malformed. */
export function checkConstraintDeclaration(
  constraint: Constraint,
  type: ParameterType,
  diagnostics: Diagnostics,
): void {
  const phrase = declarationFault(constraint, type);
  if (phrase !== undefined) {
    diagnostics.error('bad-constraint', `The ${constraint.kind} constraint ${phrase}`, constraint.at);
  } else if (constraint.kind === 'allowed_pattern') {
    diagnostics.attempt(() => compilePattern(constraint.pattern), constraint.at);
  }
}
