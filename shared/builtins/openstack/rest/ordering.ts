// The order that resources need although nothing refers to anything.
import { Diagnostics, expressionsOf, isUuid, type StackDefinition, type Template } from '../../../plugin.ts';
import { referredResources, writtenProperty } from '../../common/types/definitions.ts';
import { referencesIn } from './fields.ts';
import type { Kind } from './kinds.ts';
import type { Fields } from './schema.ts';

export interface Subject {
  readonly name: string;
  readonly stack: StackDefinition;
}

const namesByType = new WeakMap<Template, Map<string, string[]>>();

/** The resources of the stack that have one of these types. */
export function ofType(stack: StackDefinition, ...types: readonly string[]): string[] {
  let index = namesByType.get(stack.template);
  if (!index) {
    index = new Map();
    for (const name of stack.allResourceNames()) {
      const { type } = stack.resourceDefinition(name);
      const names = index.get(type) ?? [];
      index.set(type, names);
      names.push(name);
    }
    namesByType.set(stack.template, index);
  }
  return types.flatMap((type) => index.get(type) ?? []);
}

/** The resources of the stack that make something of this kind and name. */
export function makersOf(stack: StackDefinition, kind: Kind, name: string): string[] {
  if (isUuid(name)) return [];
  return ofType(stack, ...(kind.madeBy ?? [])).filter(
    (other) => writtenProperty(stack, other, 'name') === name,
  );
}

/** What a resource gives the name of, in any spelling of its properties. */
export function namesGiven({ stack, name }: Subject, fields: Fields): ReturnType<typeof referencesIn> {
  return Object.entries(fields).flatMap(([property, field]) => {
    if (!(field.refersTo ?? field.items ?? field.schema)) return [];
    return [property, ...(field.formerly ?? [])].flatMap((spelling) =>
      referencesIn(fields, new Map([[property, writtenProperty(stack, name, spelling)]])),
    );
  });
}

function follows(stack: StackDefinition, name: string, earlier: string, seen = new Set<string>()): boolean {
  if (name === earlier) return true;
  if (seen.has(name) || !stack.hasResource(name)) return false;
  seen.add(name);
  const resource = stack.resourceDefinition(name);
  const read = expressionsOf(resource).flatMap((expression) =>
    stack.references(expression, new Diagnostics()),
  );
  return [...read.map((one) => one.resource), ...resource.dependsOn.map((one) => one.name)].some((next) =>
    follows(stack, next, earlier, seen),
  );
}

/** Leaves out those that the template itself puts after the resource, since that would make a cycle. */
export function unlessLater({ stack, name }: Subject, others: readonly string[]): string[] {
  return [...new Set(others)].filter((other) => !follows(stack, other, name));
}

/** The resources whose names it gives. Those of its own type may name it in turn, so it waits for them as it runs. */
export function namedBy(subject: Subject, fields: Fields): string[] {
  const { stack, name } = subject;
  const { type } = stack.resourceDefinition(name);
  return namesGiven(subject, fields)
    .filter(({ kind }) => !kind.madeBy?.includes(type))
    .flatMap((one) => makersOf(stack, one.kind, one.name));
}

/** The resources that these properties read or give the name of. */
export function usedBy(subject: Subject, fields: Fields, ...properties: string[]): string[] {
  const chosen = Object.entries(fields).filter(([name]) => properties.includes(name));
  const spellings = chosen.flatMap(([name, { formerly = [] }]) => [name, ...formerly]);
  return [
    ...referredResources(subject.stack, subject.name, ...spellings),
    ...namedBy(subject, Object.fromEntries(chosen)),
  ];
}
