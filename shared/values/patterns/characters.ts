// Sets of characters, and how JavaScript's unicode mode spells them.

/** The inside of a character class, or everything but that. */
export interface NamedSet {
  readonly members: string;
  readonly negated: boolean;
}

export interface CharacterSet {
  readonly ranges: readonly (readonly [first: number, last: number])[];
  readonly named: readonly NamedSet[];
  readonly negated: boolean;
}

export const ANY_CHARACTER = '[\\s\\S]';

/** What Python counts as white space. */
export const WHITE_SPACE =
  '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';

const SHORTHANDS = new Map([
  ['d', { ascii: '0-9', unicode: '\\p{Nd}' }],
  ['s', { ascii: '\\t-\\r ', unicode: WHITE_SPACE }],
  ['w', { ascii: 'A-Za-z0-9_', unicode: '\\p{L}\\p{N}_' }],
]);

/** `\d`, `\s`, `\w` and their capitals. */
export function shorthand(letter: string, ascii: boolean): NamedSet | undefined {
  const found = SHORTHANDS.get(letter.toLowerCase());
  return found && { members: ascii ? found.ascii : found.unicode, negated: letter < 'a' };
}

/** The same expression for text that is all ASCII. A Unicode class takes a millisecond or more to compile. */
export function narrowedToAscii(source: string): string {
  return source.replaceAll('\\p{L}\\p{N}_', 'A-Za-z0-9_').replaceAll('\\p{Nd}', '0-9');
}

const POSIX_CLASSES = new Map([
  ['Lower', 'a-z'],
  ['Upper', 'A-Z'],
  ['ASCII', '\\x00-\\x7f'],
  ['Alpha', 'A-Za-z'],
  ['Digit', '0-9'],
  ['Alnum', 'A-Za-z0-9'],
  ['Punct', '!-\\/:-@\\[-`\\{-~'],
  ['Graph', '!-~'],
  ['Print', ' -~'],
  ['Blank', ' \\t'],
  ['Cntrl', '\\x00-\\x1f\\x7f'],
  ['XDigit', '0-9A-Fa-f'],
  ['Space', '\\t-\\r '],
]);

/** The members of Java's `\p{name}`. */
export function propertyMembers(name: string): string | undefined {
  if (!/^[\w=]+$/.test(name)) return undefined;
  const bare = name.replace(/^Is/, '');
  return POSIX_CLASSES.get(name) ?? [`\\p{${bare}}`, `\\p{Script=${bare}}`].find(isKnownProperty);
}

function isKnownProperty(members: string): boolean {
  try {
    return new RegExp(members, 'u').unicode;
  } catch {
    return false;
  }
}

function spell(code: number): string {
  return `\\u{${code.toString(16)}}`;
}

export function spellSet({ ranges, named, negated }: CharacterSet): string {
  const members = [
    ...ranges.map(([first, last]) => (first === last ? spell(first) : `${spell(first)}-${spell(last)}`)),
    ...named.filter((set) => !set.negated).map((set) => set.members),
  ].join('');
  const complements = named.filter((set) => set.negated).map((set) => `|[^${set.members}]`);
  if (complements.length === 0) return `[${negated ? '^' : ''}${members}]`;
  // A lookahead, since alternatives that overlap would multiply the ways to backtrack.
  return `(?:(?${negated ? '!' : '='}[${members}]${complements.join('')})${ANY_CHARACTER})`;
}

let casedLetters: string | undefined;
const LAST_CASED_LETTER = 0x1e943;

function allCasedLetters(): string {
  casedLetters ??= Array.from({ length: LAST_CASED_LETTER + 1 }, (_, code) => String.fromCodePoint(code))
    .join('')
    .replace(/\P{Changes_When_Casemapped}/gu, '');
  return casedLetters;
}

const ASCII_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

/** Adds the other case of each letter, where ignoring case applies to only a part of a pattern. */
export function withBothCases(set: CharacterSet, ascii: boolean): CharacterSet {
  const finder = new RegExp(spellSet({ ranges: set.ranges, named: [], negated: false }), 'giu');
  const letters = (ascii ? ASCII_LETTERS : allCasedLetters()).match(finder) ?? [];
  if (letters.length === 0) return set;
  return { ...set, named: [...set.named, { members: letters.join(''), negated: false }] };
}
