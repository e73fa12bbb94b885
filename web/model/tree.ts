// A stack's resources at every level, with their dependencies both ways.
import { groupBy } from '../../shared/values/groups.ts';
import type { Resource } from '../api/replies.ts';

/** The key of the top stack, whose children are the resources with a path of one name. */
export const TOP = '';

/** No resource's name holds a slash. */
export function keyOf(path: readonly string[]): string {
  return path.join('/');
}

export function parentOf(key: string): string {
  return key.slice(0, Math.max(0, key.lastIndexOf('/')));
}

export function nameOf(key: string): string {
  return key.slice(key.lastIndexOf('/') + 1);
}

/** From the outermost, without the top stack. */
export function ancestorsOf(key: string): string[] {
  const parent = parentOf(key);
  return parent === TOP ? [] : [...ancestorsOf(parent), parent];
}

export function isInside(key: string, scope: string): boolean {
  return scope === TOP ? key !== TOP : key.startsWith(`${scope}/`);
}

export function relativeTo(key: string, scope: string): string {
  return scope === TOP ? key : key.slice(scope.length + 1);
}

export interface Member {
  readonly key: string;
  readonly resource: Resource;
  readonly requires: readonly string[];
  readonly requiredBy: readonly string[];
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

export class Tree {
  readonly #members = new Map<string, Member & { requires: string[] }>();
  readonly #children: ReadonlyMap<string, readonly Member[]>;

  constructor(resources: readonly Resource[]) {
    for (const resource of resources.toSorted((a, b) => byName(a.resource_name, b.resource_name))) {
      const key = keyOf(resource.resource_path);
      const stack = resource.resource_path.slice(0, -1);
      const requiredBy = resource.required_by.map((name) => keyOf([...stack, name]));
      this.#members.set(key, { key, resource, requires: [], requiredBy });
    }
    for (const { key, requiredBy } of this.#members.values())
      for (const dependent of requiredBy) this.#members.get(dependent)?.requires.push(key);
    this.#children = groupBy(this.#members.values(), ({ key }) => parentOf(key));
  }

  get(key: string): Member | undefined {
    return this.#members.get(key);
  }

  children(key: string): readonly Member[] {
    return this.#children.get(key) ?? [];
  }

  /** Each is followed by what is nested in it. */
  descendants(key: string): Member[] {
    return this.children(key).flatMap((child) => [child, ...this.descendants(child.key)]);
  }
}
