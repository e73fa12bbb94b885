// Random trees of templates, and random edits to them.
import type { Random } from '../../scripts/differential/random.ts';
import { KINDS, type Kind } from './cloud.ts';

/** Each file may use those after it. */
export const FILES = ['top.yaml', 'middle.yaml', 'leaf.yaml'] as const;
export type File = (typeof FILES)[number];

/** In place of a sibling or a literal: the template's parameter. */
export const PARAMETER = '$';

/** Only this name has the type with a fixed name, since deleting first is set by resource name. */
export const NAMED = 'named';
export const NAMES = ['a', 'b', 'c', 'd', 'e', NAMED];
const PLAIN_KINDS = (Object.keys(KINDS) as Kind[]).filter((kind) => kind !== 'Named');

/** The most resources in each file. A story that visits the whole tree many times takes a small one. */
const SCALES = {
  large: { 'top.yaml': 5, 'middle.yaml': 3, 'leaf.yaml': 2 },
  small: { 'top.yaml': 4, 'middle.yaml': 2, 'leaf.yaml': 1 },
} satisfies Record<string, Record<File, number>>;
export type Scale = keyof typeof SCALES;

export interface Part {
  readonly name: string;
  readonly type: Kind | File;
  /** It is a group of these. */
  readonly group?: { readonly count: number; readonly batch?: number; readonly inService: number };
  readonly zone: string;
  readonly size: string;
  readonly base?: string;
  readonly link?: string;
  readonly note?: string;
  readonly after?: string;
}

export interface Design {
  /** The template's description, by which a stack's record tells what it was given. */
  readonly id: string;
  /** Each refers only to those before it. */
  readonly parts: readonly Part[];
}

export type Version = Readonly<Record<File, Design>>;

export function isFile(type: Part['type']): type is File {
  return type.endsWith('.yaml');
}

export function dependenciesOf({ base, link, note, after }: Part): string[] {
  return [base, link, note, after].filter((name): name is string => name !== undefined && name !== PARAMETER);
}

/**
 * Others may copy a value from anything, but stand only on a thing that outlasts its replacement. One that is
 * deleted first does not, and neither does a group's member, which a rolling update replaces in its batch.
 */
function canBear({ type, group }: Part): boolean {
  return !group && type !== 'Named';
}

/** What others stand on when they refer to a nested stack. */
export function frontOf(parts: readonly Part[]): Part | undefined {
  return parts.findLast(canBear);
}

export class Designer {
  readonly designs = new Map<string, Design>();

  constructor(
    private readonly random: Random,
    private readonly scale: Scale = 'large',
  ) {}

  first(): Version {
    return this.#version((file) => {
      let parts: Part[] = [];
      const count = 1 + this.random.below(SCALES[this.scale][file]);
      while (parts.length < count) parts = this.#add(file, parts);
      return this.#design(parts);
    });
  }

  /** A file that is left alone keeps its text, so that an update can pass its stacks by. */
  next(version: Version): Version {
    return this.#version((file) => {
      if (this.random.chance(file === 'top.yaml' ? 20 : 55)) return version[file];
      let { parts } = version[file];
      for (let edits = 1 + this.random.below(3); edits > 0; edits--) parts = this.#edit(file, parts);
      return this.#design(parts);
    });
  }

  #version(make: (file: File) => Design): Version {
    return Object.fromEntries(FILES.map((file) => [file, make(file)])) as Version;
  }

  /** Drops the references that an edit has broken. */
  #design(edited: readonly Part[]): Design {
    const parts = edited.map((part, index): Part => {
      const earlier = (name?: string) => edited.slice(0, index).find((other) => other.name === name);
      const footing = (name?: string) => {
        const target = earlier(name);
        return name === PARAMETER || (target && canBear(target)) ? name : undefined;
      };
      const takesAll = !isFile(part.type);
      return {
        ...part,
        base: takesAll ? footing(part.base) : undefined,
        link: footing(part.link),
        note: takesAll ? earlier(part.note)?.name : undefined,
        after: earlier(part.after)?.name,
      };
    });
    const design = { id: `design ${this.designs.size + 1}`, parts };
    this.designs.set(design.id, design);
    return design;
  }

  #part(file: File, name: string, earlier: readonly Part[]): Part {
    const { random } = this;
    const below = FILES.slice(FILES.indexOf(file) + 1);
    const mayNest = below.length > 0 && name !== NAMED;
    const isGroup = mayNest && random.chance(18);
    const names = earlier.map((part) => part.name);
    const reference = (percent: number, choices: string[]) =>
      choices.length > 0 && random.chance(percent) ? random.pick(choices) : undefined;
    const plain = name === NAMED ? 'Named' : random.pick(PLAIN_KINDS);
    return {
      name,
      type: mayNest && random.chance(25) ? random.pick(isGroup ? below.slice(-1) : below) : plain,
      group: isGroup ? this.#group() : undefined,
      zone: random.pick(['east', 'west']),
      size: random.pick(['small', 'large', PARAMETER]),
      base: reference(40, [...names, PARAMETER]),
      link: reference(60, [...names, PARAMETER]),
      note: reference(35, names),
      after: reference(45, names),
    };
  }

  #group(): Part['group'] {
    const { random } = this;
    return {
      count: random.pick([0, 1, 2, 2, 3]),
      batch: random.pick([undefined, 1, 2]),
      inService: random.below(3),
    };
  }

  #add(file: File, parts: readonly Part[]): Part[] {
    const name = this.random.pick(NAMES.filter((free) => !parts.some((part) => part.name === free)));
    return [...parts, this.#part(file, name, parts)];
  }

  #edit(file: File, parts: readonly Part[]): readonly Part[] {
    const { random } = this;
    const edit = random.pick([
      'add',
      'remove',
      'reverse',
      'rewrite',
      'rewire',
      'zone',
      'size',
      'size',
    ] as const);
    if (parts.length === 0 || (edit === 'add' && parts.length < SCALES[this.scale][file]))
      return this.#add(file, parts);
    if (edit === 'reverse') return reversed(parts);
    const index = random.below(parts.length);
    const part = parts[index]!;
    if (edit === 'remove') return parts.toSpliced(index, 1);
    const fresh = this.#part(file, part.name, parts.slice(0, index));
    const { type, group, zone, size } = part;
    if (edit === 'rewrite') return parts.with(index, fresh);
    if (edit === 'rewire') return parts.with(index, { ...fresh, type, group, zone, size });
    if (edit === 'zone') return parts.with(index, { ...part, zone: zone === 'east' ? 'west' : 'east' });
    return parts.with(index, {
      ...part,
      size: size === 'small' ? 'large' : 'small',
      group: group && this.#group(),
    });
  }
}

/** Turns every reference round. */
function reversed(parts: readonly Part[]): Part[] {
  return parts.toReversed().map((part) => {
    const user = (key: 'base' | 'link' | 'note' | 'after') =>
      parts.find((other) => other[key] === part.name)?.name;
    return { ...part, base: user('base'), link: user('link'), note: user('note'), after: user('after') };
  });
}
