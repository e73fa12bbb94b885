// The smallest pieces of a pattern: escapes and character classes.
import { mistake, type TemplateError } from '../diagnostics.ts';
import { quote } from '../text.ts';
import { propertyMembers, shorthand, type CharacterSet, type NamedSet } from './characters.ts';

export const CONTROL_ESCAPES: ReadonlyMap<string, number> = new Map(
  Object.entries({ a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 }),
);

export class PatternReader {
  offset = 0;

  constructor(readonly source: string) {}

  get atEnd(): boolean {
    return this.offset >= this.source.length;
  }

  fail(cause: string): TemplateError {
    return mistake(
      'pattern',
      `The pattern ${quote(this.source)} is not valid: ${cause} at offset ${this.offset}`,
    );
  }

  sees(text: string): boolean {
    return this.source.startsWith(text, this.offset);
  }

  skip(text: string): boolean {
    if (!this.sees(text)) return false;
    this.offset += text.length;
    return true;
  }

  /** Consumes what a sticky expression matches here. */
  take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.offset;
    const found = sticky.exec(this.source);
    if (found) this.offset = sticky.lastIndex;
    return found;
  }

  codePoint(): number {
    const code = this.source.codePointAt(this.offset);
    if (code === undefined) throw this.fail('it ends too soon');
    this.offset += code > 0xffff ? 2 : 1;
    return code;
  }

  /** What follows a backslash: one character, or a set of them. */
  escape(ascii: boolean): number | NamedSet {
    const hex = this.take(/x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|x\{([\da-fA-F]+)\}/y);
    const octal = hex ? null : this.take(/[0-7]{1,3}/y);
    if (hex ?? octal) {
      const code = hex ? parseInt(hex.slice(1).join(''), 16) : parseInt(octal?.[0] ?? '', 8);
      if (code > (hex ? 0x10ffff : 0o377)) throw this.fail('a character code is too large');
      return code;
    }
    const property = this.take(/([pP])(?:\{([^}]*)\}|([A-Z]))/y);
    if (property) {
      const members = propertyMembers(property[2] ?? property[3] ?? '');
      if (members === undefined) throw this.fail(`${quote(property[0])} is not a known character property`);
      return { members, negated: property[1] === 'P' };
    }
    const code = this.codePoint();
    const letter = String.fromCodePoint(code);
    if (!/[A-Za-z\d]/.test(letter)) return code;
    const meaning = CONTROL_ESCAPES.get(letter) ?? shorthand(letter, ascii);
    if (meaning === undefined) throw this.fail(`the escape \\${letter} is not supported`);
    return meaning;
  }

  /** What follows an opening bracket. */
  characterClass(ascii: boolean): CharacterSet {
    const negated = this.skip('^');
    const ranges: [number, number][] = [];
    const named: NamedSet[] = [];
    const member = (): number | NamedSet => {
      if (this.atEnd) throw this.fail('a "[" is never closed');
      return this.skip('\\') ? this.escape(ascii) : this.codePoint();
    };
    do {
      const first = member();
      if (this.take(/-(?!\])/y)) {
        const last = member();
        if (typeof first === 'number' && typeof last === 'number' && first <= last)
          ranges.push([first, last]);
        else if (typeof first === 'number') throw this.fail('a range of characters is not in order');
        else {
          // Java reads the hyphen of `[\w-.]` as itself, and CloudFormation templates rely on that.
          named.push(first, { members: '\\-', negated: false });
          if (typeof last === 'number') ranges.push([last, last]);
          else named.push(last);
        }
      } else if (typeof first === 'number') ranges.push([first, first]);
      else named.push(first);
    } while (!this.skip(']'));
    return { ranges, named, negated };
  }
}
