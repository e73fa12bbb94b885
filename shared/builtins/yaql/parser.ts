import { quote } from '../../plugin.ts';
import { Failure } from './common/failure.ts';
import { deeper } from './common/meter.ts';
import type { Arguments, Expression, Link } from './common/syntax.ts';
import { tokenize, type Token } from './lexer.ts';

/** From the loosest to the tightest. */
const LEVELS = [
  ['->'],
  ['or'],
  ['and'],
  ['prefix not'],
  ['>', '<', '>=', '<=', '!=', '=', 'in'],
  ['+', '-'],
  ['*', '/', 'mod'],
  ['=~', '!~'],
  ['prefix +', 'prefix -'],
  ['['],
  ['.', '?.'],
];
const PRECEDENCE = new Map(
  LEVELS.flatMap((operators, level) => operators.map((one) => [one, level] as const)),
);

class Parser {
  private position = 0;
  private depth = 0;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly end: Token,
  ) {}

  whole(): Expression {
    const expression = this.expression();
    if (this.next !== this.end) throw this.unexpected(this.next);
    return expression;
  }

  private get next(): Token {
    return this.tokens[this.position] ?? this.end;
  }

  private unexpected({ kind, text, offset }: Token): Failure {
    return new Failure(kind === 'end' ? 'the expression ends too soon' : `unexpected ${quote(text)}`, offset);
  }

  private skip(symbol: string): boolean {
    if (this.next.text !== symbol) return false;
    this.position++;
    return true;
  }

  private expect(symbol: string): void {
    if (!this.skip(symbol)) throw this.unexpected(this.next);
  }

  private expression(loosest = 0): Expression {
    this.depth = deeper(this.depth);
    const first = this.operand();
    const links: Link[] = [];
    for (;;) {
      const { text: operator, offset } = this.next;
      const level = PRECEDENCE.get(operator);
      if (level === undefined || level < loosest) break;
      this.position++;
      if (operator === '[') links.push({ index: this.arguments(']'), offset });
      else links.push({ operator, right: this.expression(operator === '->' ? level : level + 1), offset });
    }
    this.depth--;
    return links.length > 0 ? { kind: 'chain', first, links } : first;
  }

  private operand(): Expression {
    const token = this.next;
    const { kind, text, offset } = token;
    this.position++;
    if (kind === 'literal') return { kind: 'constant', value: token.value ?? null };
    if (kind === 'word') return { kind, name: text };
    if (kind === 'variable') return { kind, name: text.slice(1) || '1' };
    if (kind === 'call') return { kind, name: text.slice(0, -1), args: this.arguments(')'), offset };
    if (text === '[') return { kind: 'list', args: this.arguments(']'), offset };
    if (text === '{') return { kind: 'map', args: this.arguments('}'), offset };
    if (text === '(') {
      const inner = this.expression();
      this.expect(')');
      return { kind: 'group', inner };
    }
    const level = PRECEDENCE.get(`prefix ${text}`);
    if (level === undefined) throw this.unexpected(token);
    return { kind: 'unary', operator: text, operand: this.expression(level), offset };
  }

  private arguments(closer: string): Arguments {
    const positional: (Expression | undefined)[] = [];
    const pairs: [Expression, Expression][] = [];
    if (this.skip(closer)) return { positional, pairs };
    do {
      if (this.next.text === ',' && pairs.length === 0) {
        positional.push(undefined);
        continue;
      }
      const expression = this.expression();
      if (this.skip('=>')) pairs.push([expression, this.expression()]);
      else if (pairs.length > 0) throw this.unexpected(this.next);
      else positional.push(expression);
    } while (this.skip(','));
    this.expect(closer);
    return { positional, pairs };
  }
}

export function parse(source: string): Expression {
  return new Parser(tokenize(source), { kind: 'end', text: '', offset: source.length }).whole();
}
