// Plugins may be JavaScript, or TypeScript that nothing has checked, so their required members are checked on arrival.
import type { Plugin } from './plugins.ts';

const KINDS = {
  text: (value: unknown) => typeof value === 'string',
  'a function': (value: unknown) => typeof value === 'function',
  'an object': (value: unknown) => typeof value === 'object' && value !== null,
  'a list': Array.isArray,
  'a list of text': (value: unknown) =>
    Array.isArray(value) && value.every((item) => typeof item === 'string'),
};

/** By member. `a|b` is met by either. */
type Shape = Readonly<Record<string, keyof typeof KINDS>>;

const SHAPES: Readonly<Record<Exclude<keyof Plugin, 'name'>, Shape>> = {
  functions: { names: 'a list of text', 'result|choose': 'a function' },
  constraints: { name: 'text', check: 'a function' },
  resources: { type: 'text', properties: 'an object', attributes: 'an object', 'create|child': 'a function' },
  catalogs: { keys: 'a function', get: 'a function' },
  formats: {
    name: 'text',
    versionKey: 'text',
    versions: 'a list',
    compile: 'a function',
    pseudoParameters: 'a function',
    deletionPolicies: 'a function',
  },
};

const memberOf = (holder: unknown, name: string): unknown => Reflect.get(Object(holder) as object, name);

function lackOf(item: unknown, shape: Shape): string | undefined {
  for (const [members, kind] of Object.entries(shape)) {
    const names = members.split('|');
    if (!names.some((name) => KINDS[kind](memberOf(item, name))))
      return `needs ${names.map((name) => `"${name}"`).join(' or ')}, which is ${kind}`;
  }
  return undefined;
}

/** Why this is no plugin, as a phrase; nothing if it is one. */
export function flawOf(plugin: unknown): string | undefined {
  if (typeof plugin !== 'object' || typeof memberOf(plugin, 'name') !== 'string')
    return `its default export must be an object with a "name" and any of ${Object.keys(SHAPES).join(', ')}`;
  for (const [offer, shape] of Object.entries(SHAPES)) {
    const items = memberOf(plugin, offer) ?? [];
    if (!Array.isArray(items)) return `its "${offer}" must be a list`;
    for (const [index, item] of items.entries()) {
      const lack = lackOf(item, shape);
      if (lack) return `its ${offer}[${index}] ${lack}`;
    }
  }
  return undefined;
}
