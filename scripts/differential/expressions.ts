import { HOT } from '../../shared/builtins/hot/format/versions.ts';
import { Exact, fromJs, type Value } from '../../shared/values/values.ts';
import type { Random } from './random.ts';
import { KINDS, YAQL_DATA, yaqlExpression, type Kind } from './yaql-expressions.ts';

const WORDS = ['a', 'b', 'ab', 'X', 'a,b', ',', '', ' a b', 'aXb', 'é', '1', 'a/b?c', '🚀'];
const KEYS = ['a', 'b', 'ab', 'X', 'c', 'list'];
const NUMBERS = [0, 1, -1, 2, 80, 1.5, new Exact(1), 10n ** 20n];

/** A way to write a value of some kind, and the first version that has it. */
type Form = readonly [since: string, make: () => unknown];

/** Writes random expressions. `strayPercent` of their parts are of the wrong kind or shape. */
export class ExpressionWriter {
  #depth = 0;

  constructor(
    private readonly random: Random,
    private readonly version: string,
    private readonly strayPercent: number,
  ) {}

  /** A call, with calls inside it to at most `depth` levels. */
  expression(depth: number): Value {
    this.#depth = depth;
    const kind = this.random.pick<Kind>(['text', 'text', 'list', 'list', 'map', 'boolean', 'number']);
    return fromJs(this.#call(this.#forms[kind]));
  }

  #strays(): boolean {
    return this.random.chance(this.strayPercent);
  }

  #call(forms: readonly Form[]): unknown {
    const [, make] = this.random.pick(forms.filter(([since]) => since <= this.version));
    this.#depth--;
    const call = make();
    this.#depth++;
    return call;
  }

  #value(kind: Kind, literal: () => unknown): unknown {
    if (this.#strays()) return this.random.chance(30) ? null : this.#any();
    if (this.#depth <= 0 || this.random.chance(60)) return literal();
    const branch = (): unknown => this.#value(kind, literal);
    const choice: Form = [HOT.newton, () => ({ if: this.#items(this.#condition(), branch(), branch()) })];
    return this.#call([...this.#forms[kind], choice]);
  }

  /** The items of an argument, sometimes with one too few or too many. */
  #items(...items: unknown[]): unknown {
    if (!this.#strays()) return items;
    return this.random.pick([items.slice(0, -1), [...items, 'a'], items[0] ?? null]);
  }

  #members(members: Record<string, unknown>): unknown {
    if (!this.#strays()) return members;
    const missing = this.random.pick(Object.keys(members));
    return this.random.pick([{ ...members, [missing]: undefined }, { ...members, extra: 'a' }, this.#map()]);
  }

  #maybe(make: () => unknown): unknown {
    return this.random.chance(45) ? make() : undefined;
  }

  #text = (): unknown => this.#value('text', () => this.random.pick(WORDS));

  #list = (): unknown => this.#value('list', () => this.random.several(0, 3, this.#item));

  #map = (member = this.#any): unknown =>
    this.#value('map', () =>
      Object.fromEntries(this.random.several(0, 3, () => [this.random.pick(KEYS), member()])),
    );

  #item = (): unknown => {
    const mayVanish = this.version >= HOT.wallaby && this.random.chance(5);
    return mayVanish ? { if: [this.#condition(), this.#text()] } : this.#text();
  };

  #any = (): unknown => {
    const scalar = (): unknown => this.random.pick([...NUMBERS, true, false, null]);
    if (this.#depth < 0) return scalar();
    this.#depth--;
    const value = this.random.pick([
      this.#text,
      this.#text,
      this.#list,
      this.#map,
      scalar,
      () => [scalar()],
    ])();
    this.#depth++;
    return value;
  };

  #condition(depth = 2): unknown {
    const { random } = this;
    const plain = (): unknown =>
      random.pick([1, true, '1', 'a,b', null, ['a', 'b', 'X'], { get_param: 'count' }]);
    if (this.#strays()) return plain();
    if (depth === 0 || random.chance(40))
      return random.pick([true, false, 'always', 'never', { get_param: 'flag' }]);
    const inner = (): unknown => this.#condition(depth - 1);
    return this.#call([
      [HOT.icehouse, () => ({ not: inner() })],
      [HOT.icehouse, () => ({ equals: this.#items(plain(), plain()) })],
      [HOT.icehouse, () => ({ [random.pick(['and', 'or'])]: this.#items(...random.several(2, 3, inner)) })],
      [HOT.pike, () => ({ contains: this.#items(plain(), [plain(), plain()]) })],
      [HOT.pike, () => ({ yaql: { expression: '$.data = 1', data: plain() } })],
    ]);
  }

  #lookups(parameter: unknown[], attribute?: unknown[]): Form[] {
    const path = (steps: unknown[]): unknown[] =>
      this.#strays() ? [...steps, this.random.pick(['a', '0', 0, -1, 9, null, true, 1.5, []])] : steps;
    const forms: Form[] = [[HOT.icehouse, () => ({ get_param: this.#items(...path(parameter)) })]];
    return attribute
      ? [...forms, [HOT.icehouse, () => ({ get_attr: this.#items(...path(attribute)) })]]
      : forms;
  }

  #yaql(kind: Kind): Form {
    const expression = (): string => yaqlExpression(this.random, kind, 1 + this.random.below(3));
    return [HOT.newton, () => ({ yaql: this.#members({ expression: expression(), data: YAQL_DATA }) })];
  }

  #replace(name: string): unknown {
    return { [name]: this.#members({ template: this.#text(), params: this.#map() }) };
  }

  #repeat(): unknown {
    const items = (): unknown => (this.random.chance(15) ? this.#map() : this.#list());
    const loops = { X: items(), a: this.#maybe(items) };
    const template = this.random.chance(50) ? 'X-a' : this.#any();
    const permutations = this.#maybe(() => (this.#strays() ? this.#any() : this.random.chance(50)));
    return {
      repeat: this.#members({ for_each: this.#strays() ? this.#map(items) : loops, template, permutations }),
    };
  }

  #url(): unknown {
    const texts = ['username', 'password', 'path', 'fragment'].map(
      (key) => [key, this.#maybe(this.#text)] as const,
    );
    return {
      make_url: this.#members({
        ...Object.fromEntries(texts),
        scheme: this.#maybe(() => this.#value('text', () => this.random.pick(['http', 'file', 's3', 'a:']))),
        host: this.#maybe(() =>
          this.#value('text', () => this.random.pick(['h.invalid', '::1', '[::1]', 'a b'])),
        ),
        port: this.#maybe(() => this.#value('number', () => this.random.pick([80, '443', 65_535]))),
        query: this.#maybe(this.#map),
      }),
    };
  }

  get #forms(): Readonly<Record<Kind, Form[]>> {
    const { random } = this;
    const lists = (): unknown[] => random.several(1, this.version < HOT.liberty ? 1 : 3, this.#list);
    const algorithm = (): unknown =>
      this.#value('text', () => random.pick(['md5', 'SHA1', 'sha512', 'sha3_256']));
    const index = (): unknown => this.#value('number', () => random.pick([0, -1, '0', 1]));
    const id = (): unknown => ({ get_resource: this.#strays() ? 'absent' : random.pick(['word', 'table']) });
    const tables = (): unknown =>
      this.#members({ keys: this.#maybe(() => this.#map(this.#text)), values: this.#maybe(this.#map) });
    return {
      text: [
        ...this.#lookups(
          random.pick([['text'], ['data', 'list', 1]]),
          random.pick([
            ['word', 'value'],
            ['words', 'value', 0],
          ]),
        ),
        [
          HOT.icehouse,
          () =>
            this.#strays()
              ? { [random.pick(['get_file', 'resource_facade'])]: this.#any() }
              : { get_file: 'note.txt' },
        ],
        [HOT.icehouse, () => ({ list_join: this.#items(this.#text(), ...lists()) })],
        [HOT.icehouse, () => this.#replace('str_replace')],
        [HOT.ocata, () => this.#replace('str_replace_strict')],
        [HOT.pike, () => this.#replace('str_replace_vstrict')],
        [HOT.kilo, () => ({ digest: this.#items(algorithm(), this.#text()) })],
        [HOT.liberty, () => ({ str_split: this.#items(this.#text(), this.#text(), index()) })],
        [HOT.pike, () => this.#url()],
        this.#yaql('text'),
      ],
      list: [
        ...this.#lookups(['names'], ['table', 'value', 'list']),
        [HOT.kilo, () => this.#repeat()],
        [HOT.liberty, () => ({ str_split: this.#items(this.#text(), this.#text()) })],
        [HOT.ocata, () => ({ filter: this.#items(this.#list(), this.#list()) })],
        [HOT.pike, () => ({ [random.pick(['list_concat', 'list_concat_unique'])]: this.#items(...lists()) })],
        this.#yaql('list'),
      ],
      map: [
        ...this.#lookups(['data', 'map'], ['table', 'value']),
        [HOT.mitaka, () => ({ map_merge: this.#items(...random.several(0, 3, () => this.#map())) })],
        [HOT.newton, () => ({ map_replace: this.#items(this.#map(), tables()) })],
        this.#yaql('map'),
      ],
      boolean: [
        ...this.#lookups(['flag']),
        [HOT.newton, () => ({ if: this.#items(this.#condition(), true, false) })],
        [HOT.pike, () => ({ contains: this.#items(this.#any(), this.#list()) })],
        // IDs differ from one engine to the next, so only their equality is compared.
        [HOT.pike, () => ({ contains: [id(), [id(), id()]] })],
        this.#yaql('boolean'),
      ],
      number: [...this.#lookups(['count']), this.#yaql('number'), this.#yaql(random.pick(KINDS))],
    };
  }
}
