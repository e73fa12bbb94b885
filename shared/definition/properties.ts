import {
  isKnown,
  isList,
  isMap,
  isNumber,
  kindOf,
  UNKNOWN,
  type PartialMap,
  type PartialValue,
  type Unknown,
  type Value,
  type ValueMap,
} from '../values/values.ts';
import { notKnownYet } from './interruptions.ts';

/** A resource's properties, with typed readers. Each gives `undefined` for a property that is not set. */
export class Properties {
  readonly #values: PartialMap | Unknown;

  constructor(values: PartialMap | Unknown) {
    this.#values = values;
  }

  /** All of them, with `UNKNOWN` for the parts that are not known yet. */
  get partial(): PartialMap {
    if (this.#values === UNKNOWN) throw notKnownYet();
    return this.#values;
  }

  get values(): ValueMap {
    const { partial } = this;
    if (!isKnown(partial)) throw notKnownYet();
    return partial;
  }

  has(name: string): boolean {
    return this.partial.has(name);
  }

  get(name: string): Value | undefined {
    const value = this.partial.get(name);
    if (value !== undefined && !isKnown(value)) throw notKnownYet();
    return value;
  }

  string(name: string): string | undefined {
    return this.#typed(name, 'text', (value) => typeof value === 'string');
  }

  /** An integer or a float, as a JavaScript number. */
  number(name: string): number | undefined {
    const value = this.#typed(name, 'a number', isNumber);
    return value === undefined ? undefined : Number(value);
  }

  boolean(name: string): boolean | undefined {
    return this.#typed(name, 'a boolean', (value) => typeof value === 'boolean');
  }

  list(name: string): readonly Value[] | undefined {
    return this.#typed(name, 'a list', (value) => isList(value));
  }

  map(name: string): ValueMap | undefined {
    return this.#typed(name, 'a map', (value) => isMap(value));
  }

  /** A map property, with the same readers. */
  section(name: string): Properties {
    return sectionOf(this.partial.get(name));
  }

  /** A list of maps, each with the same readers. */
  sections(name: string): Properties[] {
    const items = this.partial.get(name);
    if (items === UNKNOWN) throw notKnownYet();
    return isList(items) ? items.map(sectionOf) : [];
  }

  #typed<T extends Value>(name: string, kind: string, fits: (value: Value) => value is T): T | undefined {
    const value = this.get(name) ?? undefined;
    if (value === undefined || fits(value)) return value;
    throw new TypeError(`Property "${name}" is ${kindOf(value)}, not ${kind}`);
  }
}

function sectionOf(value: PartialValue | undefined): Properties {
  return new Properties(value === UNKNOWN || isMap(value) ? value : new Map());
}
