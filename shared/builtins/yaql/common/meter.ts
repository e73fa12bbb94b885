// The limits of one evaluation. Evaluation is synchronous, so one meter serves whichever is running.
import { LIMITS, mistake, TimeLimit, type TemplateError } from '../../../plugin.ts';

let stepsLeft = Infinity;
let patternTime = new TimeLimit();

export function metered<T>(work: () => T): T {
  stepsLeft = LIMITS.yaqlSteps;
  patternTime = new TimeLimit();
  try {
    return work();
  } finally {
    stepsLeft = Infinity;
  }
}

/** The time that all the patterns of the running expression share. */
export function timeForPatterns(): TimeLimit {
  return patternTime;
}

export function pastLimit(limit: string): TemplateError {
  return mistake('limit', `The YAQL expression goes past the limit of ${limit}`);
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw pastLimit(`${LIMITS.yaqlSteps} steps`);
}

const CHARACTERS_IN_A_STEP = 32;
const STEPS_FOR_A_LARGE_INTEGER = 400;
const LARGE_INTEGER = 2n ** 256n;

/** Pays for one pass over a text or a large integer. */
export function spendOn(item: unknown): void {
  if (typeof item === 'string') spend(item.length / CHARACTERS_IN_A_STEP);
  else if (typeof item === 'bigint' && (item > LARGE_INTEGER || -item > LARGE_INTEGER)) {
    spend(STEPS_FOR_A_LARGE_INTEGER);
  }
}

/** Pays for the worst case of looking for one text in another. */
export function spendOnSearch(text: string, wanted: string): void {
  spend((text.length / CHARACTERS_IN_A_STEP) * (1 + wanted.length / 16));
}

/** Call before making a text of this length. */
export function reserveText(length: number): void {
  checkTextLength(length);
  spend(length / CHARACTERS_IN_A_STEP);
}

export function checkTextLength(length: number): void {
  if (length > LIMITS.resultText) throw pastLimit(`${LIMITS.resultText} characters`);
}

export function checkCount(count: number): void {
  if (count > LIMITS.resultItems) throw pastLimit(`${LIMITS.resultItems} items`);
}

/** The level below `depth`. */
export function deeper(depth: number): number {
  if (depth >= LIMITS.nesting) throw pastLimit(`${LIMITS.nesting} levels of nesting`);
  return depth + 1;
}

const TOO_LARGE = 10n ** BigInt(LIMITS.integerDigits);

export function checkDigits(digits: number): void {
  if (digits > LIMITS.integerDigits) throw pastLimit(`${LIMITS.integerDigits} digits in an integer`);
}

export function checkedInteger(value: bigint): bigint {
  if (value >= TOO_LARGE || -value >= TOO_LARGE) checkDigits(Infinity);
  spendOn(value);
  return value;
}

export function joinText(parts: Iterable<string>, separator = ''): string {
  const kept: string[] = [];
  let length = -separator.length;
  for (const part of parts) {
    checkTextLength((length += part.length + separator.length));
    kept.push(part);
  }
  reserveText(Math.max(length, 0));
  return kept.join(separator);
}
