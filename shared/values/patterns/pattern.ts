// Users' regular expressions: written as for Python's `re`, run by JavaScript's engine under a time limit.
import { mistake } from '../diagnostics.ts';
import { LIMITS } from '../limits.ts';
import { quote } from '../text.ts';
import { ANY_CHARACTER, narrowedToAscii } from './characters.ts';
import { parsePattern, type ParsedPattern } from './parse.ts';
import { TimeLimit } from './time-limit.ts';
import { mayPreferShort, translate, worstCaseSteps } from './translate.ts';

export interface PatternFlags {
  readonly ignoreCase?: boolean;
  readonly multiLine?: boolean;
  readonly dotAll?: boolean;
}

/** Offsets count UTF-16 units. */
export interface MatchSpan {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export interface Match extends MatchSpan {
  /** Group 1 comes first. A group that took no part is `undefined`. */
  readonly groups: readonly (MatchSpan | undefined)[];
}

/** Every method throws a `limit` mistake when it runs out of time. */
export interface Pattern {
  readonly source: string;
  readonly groupCount: number;
  /** The number of each named group. */
  readonly groupNames: ReadonlyMap<string, number>;
  /** Heat's `allowed_pattern`: the first match at the start must reach the end, so `a|ab` refuses "ab". */
  matchesWhole(text: string, time?: TimeLimit): boolean;
  /** CloudFormation's `AllowedPattern`: any way of matching all the text will do, so `a|ab` accepts "ab". */
  canMatchWhole(text: string, time?: TimeLimit): boolean;
  occursIn(text: string, time?: TimeLimit): boolean;
  /** The first `most` matches that do not overlap. */
  search(text: string, most: number, time?: TimeLimit): Match[];
}

const STEPS_THAT_END_SOON = 20_000_000;
const STEPS_FOR_A_SPAN = 20;
const MOST_CACHED = 500;

/** The engine would otherwise find empty matches between the halves of a surrogate pair. */
const BETWEEN_CHARACTERS = '(?=[^\\n]|\\n|$)';

/** The flags of each use of a pattern, and what goes before and after it. */
const USES = {
  anywhere: ['', BETWEEN_CHARACTERS, ''],
  atStart: ['y', '', ''],
  whole: ['y', '', '$'],
  next: ['dg', BETWEEN_CHARACTERS, ''],
  notEmpty: ['dy', `(?=(?<rest>${ANY_CHARACTER}*))`, '(?!\\k<rest>)'],
} as const;

class NativePattern implements Pattern {
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
  private readonly translation: { readonly source: string; readonly flags: string };
  private readonly expressions = new Map<string, RegExp>();

  constructor(
    readonly source: string,
    private readonly parsed: ParsedPattern,
  ) {
    this.groupCount = parsed.groupCount;
    this.groupNames = parsed.groupNames;
    this.translation = translate(parsed.root);
    if (this.translation.source.split('\\p{').length - 1 > LIMITS.patternUnicodeClasses) {
      const limit = `the limit of ${LIMITS.patternUnicodeClasses} Unicode classes`;
      throw mistake('limit', `The pattern ${quote(source)} is past ${limit}`);
    }
  }

  matchesWhole(text: string, time?: TimeLimit): boolean {
    return this.run(
      text,
      1,
      () => this.expression('atStart', text).exec(text)?.[0].length === text.length,
      time,
    );
  }

  canMatchWhole(text: string, time?: TimeLimit): boolean {
    return this.run(text, 1, () => this.expression('whole', text).test(text), time);
  }

  occursIn(text: string, time?: TimeLimit): boolean {
    return this.run(text, 1, () => this.expression('anywhere', text).test(text), time);
  }

  search(text: string, most: number, time?: TimeLimit): Match[] {
    const retries = most > 1 && mayPreferShort(this.parsed.root);
    const collect = (): Match[] => {
      const next = this.expression('next', text);
      const notEmpty = retries ? this.expression('notEmpty', text) : undefined;
      const matches: Match[] = [];
      while (matches.length < most) {
        const last = matches.at(-1);
        let found: RegExpExecArray | null = null;
        next.lastIndex = last?.end ?? 0;
        if (last?.text === '') {
          // After an empty match Python looks for a longer one in the same place, and only then moves on.
          if (notEmpty) notEmpty.lastIndex = last.end;
          found = notEmpty?.exec(text) ?? null;
          next.lastIndex += (text.codePointAt(last.end) ?? 0) > 0xffff ? 2 : 1;
        }
        found ??= next.exec(text);
        if (!found) break;
        if (matches.push(this.describe(found)) * (this.groupCount + 1) > LIMITS.resultItems) {
          throw mistake(
            'limit',
            `The matches of a pattern are past the limit of ${LIMITS.resultItems} items`,
          );
        }
      }
      return matches;
    };
    return this.run(
      text,
      (this.groupCount + 1) * STEPS_FOR_A_SPAN + (retries ? text.length : 0),
      collect,
      time,
    );
  }

  private describe(found: RegExpExecArray): Match {
    const groups = Array.from({ length: this.groupCount }, (_, index): MatchSpan | undefined => {
      const span = found.indices?.groups?.[`g${index + 1}`];
      return span && { text: found.input.slice(...span), start: span[0], end: span[1] };
    });
    return { text: found[0], start: found.index, end: found.index + found[0].length, groups };
  }

  private expression(use: keyof typeof USES, text: string): RegExp {
    const isAscii = !/[\u0080-\uffff]/.test(text);
    const key = `${use} ${isAscii}`;
    let expression = this.expressions.get(key);
    if (!expression) {
      const [flags, before, after] = USES[use];
      const source = before + this.translation.source + after;
      expression = new RegExp(isAscii ? narrowedToAscii(source) : source, this.translation.flags + flags);
      this.expressions.set(key, expression);
    }
    expression.lastIndex = 0;
    return expression;
  }

  private run<T>(text: string, weight: number, work: () => T, time = new TimeLimit()): T {
    const endsSoon = weight * worstCaseSteps(this.parsed.root, text.length) <= STEPS_THAT_END_SOON;
    return time.spend(this.source, endsSoon, work);
  }
}

const cache = new Map<string, Pattern>();

/** Throws a `pattern` mistake for bad syntax, and a `limit` mistake for a pattern that is too large. */
export function compilePattern(source: string, flags: PatternFlags = {}): Pattern {
  if (source.length > LIMITS.patternLength) {
    throw mistake(
      'limit',
      `The pattern ${quote(source)} is longer than the limit of ${LIMITS.patternLength} characters`,
    );
  }
  const letters = (flags.ignoreCase ? 'i' : '') + (flags.multiLine ? 'm' : '') + (flags.dotAll ? 's' : '');
  const key = `${letters}/${source}`;
  let pattern = cache.get(key);
  if (!pattern) {
    pattern = new NativePattern(source, parsePattern(source, letters));
    if (cache.size >= MOST_CACHED) cache.clear();
    cache.set(key, pattern);
  }
  return pattern;
}
