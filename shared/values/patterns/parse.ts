// Python's pattern syntax, with the parts of Java's that Python would refuse.
import { mistake } from '../diagnostics.ts';
import { LIMITS } from '../limits.ts';
import { ANY_CHARACTER, shorthand, type CharacterSet, type NamedSet } from './characters.ts';
import { PatternReader } from './reader.ts';

export type PatternNode =
  | {
      readonly kind: 'set';
      readonly set: CharacterSet;
      readonly ignoreCase: boolean;
      readonly ascii: boolean;
    }
  | { readonly kind: 'any' | 'anchor'; readonly spelling: string }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly PatternNode[] }
  | { readonly kind: 'capture'; readonly group: number; readonly body: PatternNode }
  | { readonly kind: 'look'; readonly opener: string; readonly body: PatternNode }
  | { readonly kind: 'atomic'; readonly body: PatternNode }
  | { readonly kind: 'reference'; readonly group: number }
  | {
      readonly kind: 'repeat';
      readonly least: number;
      readonly most: number;
      readonly lazy: boolean;
      readonly body: PatternNode;
    };

export interface ParsedPattern {
  readonly root: PatternNode;
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
}

const SIGNS = new Map<string, readonly [number, number]>([
  ['*', [0, Infinity]],
  ['+', [1, Infinity]],
  ['?', [0, 1]],
]);
const QUANTIFIER = /[*+?]|\{(?!\})(\d*)(,?)(\d*)\}/y;
const MOST_REPEATS = 2 ** 31 - 1;

class Parser {
  readonly groupNames = new Map<string, number>();
  groupCount = 0;
  private readonly closedGroups = new Set<number>();
  private depth = 0;

  /** `flags` holds the letters of the inline flags in force. */
  constructor(
    private readonly reader: PatternReader,
    private flags: string,
  ) {}

  choice(): PatternNode {
    const parts = [this.sequence()];
    while (this.reader.skip('|')) parts.push(this.sequence());
    return { kind: 'choice', parts };
  }

  private has(flag: string): boolean {
    return this.flags.includes(flag);
  }

  private skipComments(): void {
    while (this.reader.take(this.has('x') ? /[ \t-\r]+|#[^\n]*|\(\?#[^)]*\)/y : /\(\?#[^)]*\)/y));
  }

  private sequence(): PatternNode {
    const { reader } = this;
    const parts: PatternNode[] = [];
    for (this.skipComments(); !reader.atEnd && !reader.sees('|') && !reader.sees(')'); this.skipComments()) {
      const flags = reader.take(/\(\?(?!\))([aimsux]*)(?:-([imsx]+))?\)/y);
      const quoted = flags ? null : reader.take(/\\Q(.*?)(?:\\E|$)/suy);
      if (flags) this.setFlags(flags);
      else if (quoted) {
        const letters = Array.from(quoted[1] ?? '', (letter) => this.single(letter.codePointAt(0) ?? 0));
        parts.push(
          ...letters.map((letter, at) => (at === letters.length - 1 ? this.repeated(letter) : letter)),
        );
      } else parts.push(this.repeated(this.atom()));
    }
    return { kind: 'sequence', parts };
  }

  private setFlags([, on = '', off = '']: RegExpExecArray): void {
    const dropped = on.includes('u') ? `${off}a` : off;
    this.flags = [...new Set(this.flags + on)].filter((flag) => !dropped.includes(flag)).join('');
  }

  private repeated(body: PatternNode): PatternNode {
    const { reader } = this;
    this.skipComments();
    const found = reader.take(QUANTIFIER);
    if (!found) return body;
    if (body.kind === 'anchor') throw reader.fail('there is nothing to repeat');
    const [sign, from, comma, to] = found;
    const [least, most] = SIGNS.get(sign) ?? [Number(from), comma ? Number(to || Infinity) : Number(from)];
    if (least > most) throw reader.fail('the least number of repeats is above the most');
    if (Math.max(least, Number(to ?? 0)) > MOST_REPEATS)
      throw reader.fail('a number of repeats is too large');
    const lazy = reader.skip('?');
    const repeat: PatternNode = { kind: 'repeat', least, most, lazy, body };
    return !lazy && reader.skip('+') ? { kind: 'atomic', body: repeat } : repeat;
  }

  private atom(): PatternNode {
    const { reader } = this;
    if (reader.take(QUANTIFIER)) throw reader.fail('there is nothing to repeat');
    if (reader.skip('(')) return this.group();
    if (reader.skip('[')) return this.set(reader.characterClass(this.has('a')));
    if (reader.skip('\\')) return this.escape();
    if (reader.skip('.')) return { kind: 'any', spelling: this.has('s') ? ANY_CHARACTER : '[^\\n]' };
    if (reader.skip('^')) return { kind: 'anchor', spelling: this.has('m') ? '(?:^|(?<=\\n))' : '^' };
    if (reader.skip('$')) return { kind: 'anchor', spelling: this.has('m') ? '(?=\\n|$)' : '(?=\\n?$)' };
    return this.single(reader.codePoint());
  }

  private set(set: CharacterSet): PatternNode {
    return { kind: 'set', set, ignoreCase: this.has('i'), ascii: this.has('a') };
  }

  private single(member: number | NamedSet): PatternNode {
    if (typeof member === 'number')
      return this.set({ ranges: [[member, member]], named: [], negated: false });
    return this.set({ ranges: [], named: [{ ...member, negated: false }], negated: member.negated });
  }

  private escape(): PatternNode {
    const { reader } = this;
    if (reader.skip('A')) return { kind: 'anchor', spelling: '^' };
    if (reader.take(/[Zz]/y)) return { kind: 'anchor', spelling: '$' };
    const word = `[${shorthand('w', this.has('a'))?.members}]`;
    const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
    if (reader.skip('b')) return { kind: 'anchor', spelling: `(?=${boundary})` };
    // In Python neither `\b` nor `\B` matches empty text.
    if (reader.skip('B')) return { kind: 'anchor', spelling: `(?!${boundary}|^$)` };
    const reference = reader.take(/(?![0-7]{3})([1-9]\d?)|k<([^>]*)>/y);
    if (!reference) return this.single(reader.escape(this.has('a')));
    return this.reference(reference[1] ? Number(reference[1]) : this.groupNames.get(reference[2] ?? ''));
  }

  private reference(group: number | undefined): PatternNode {
    if (group !== undefined && this.closedGroups.has(group)) return { kind: 'reference', group };
    throw this.reader.fail('a reference names no earlier group');
  }

  private group(): PatternNode {
    const { reader } = this;
    if (!reader.skip('?')) return this.capture();
    const look = reader.take(/<?[=!]/y);
    if (look) return { kind: 'look', opener: `(?${look[0]}`, body: this.body() };
    if (reader.skip('>')) return { kind: 'atomic', body: this.body() };
    const reference = reader.take(/P=([^)]*)\)/y);
    if (reference) return this.reference(this.groupNames.get(reference[1] ?? ''));
    const name = reader.take(/P?<([\p{XID_Start}_]\p{XID_Continue}*)>/uy)?.[1];
    if (name !== undefined) {
      if (this.groupNames.has(name)) throw reader.fail(`two groups are named "${name}"`);
      this.groupNames.set(name, this.groupCount + 1);
      return this.capture();
    }
    const flags = reader.take(/([aimsux]*)(?:-([imsx]+))?:/y);
    if (flags) return this.body(flags);
    throw reader.fail(
      reader.sees('(') ? 'conditional groups are not supported' : '"(?" starts no known group',
    );
  }

  private capture(): PatternNode {
    const group = ++this.groupCount;
    const body = this.body();
    this.closedGroups.add(group);
    return { kind: 'capture', group, body };
  }

  private body(flags?: RegExpExecArray): PatternNode {
    if (++this.depth > LIMITS.nesting) {
      throw mistake('limit', `A pattern nests groups deeper than the limit of ${LIMITS.nesting} levels`);
    }
    const outerFlags = this.flags;
    if (flags) this.setFlags(flags);
    const body = this.choice();
    if (!this.reader.skip(')')) throw this.reader.fail('a "(" is never closed');
    this.flags = outerFlags;
    this.depth--;
    return body;
  }
}

export function parsePattern(source: string, flags: string): ParsedPattern {
  const reader = new PatternReader(source);
  const parser = new Parser(reader, flags);
  const root = parser.choice();
  if (!reader.atEnd) throw reader.fail('a ")" closes nothing');
  return { root, groupCount: parser.groupCount, groupNames: parser.groupNames };
}
