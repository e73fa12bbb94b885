// Which entries of an environment's `moved` section apply to a tree as it stands.
import type { Move } from '../../environment/environment.ts';
import { inheritedEnvironment } from '../../environment/registry.ts';
import { compileFile, templateOf } from '../../plan/tree.ts';
import { implementationOf } from '../../plan/types.ts';
import { PROVIDER } from '../../resources/provider.ts';
import type { Instance, ResourceRecord } from '../../store/records.ts';
import { Diagnostics } from '../../template/diagnostics.ts';
import type { LiveStack } from '../live/live-stack.ts';

export interface Relocation extends Move {
  readonly instance: Instance;
  /** Those that it has replaced, which go with it so that a rollback finds them. */
  readonly older: readonly Instance[];
  /** The stack that has it now. */
  readonly stackId: string;
  readonly region: string;
  /** The written type of each resource on the way to its new place. */
  readonly types: readonly string[];
}

export function startsWith(path: readonly string[], start: readonly string[]): boolean {
  return start.length <= path.length && start.every((name, index) => name === path[index]);
}

/** The types along a path of the definition; `undefined` unless it leads through provider templates to a resource. */
function typesAlong({ definition, tree }: LiveStack, path: readonly string[]): string[] | undefined {
  let { template, environment } = definition;
  const types: string[] = [];
  for (const name of path) {
    const resource = template.resources.get(name);
    if (!resource) return undefined;
    if (types.push(resource.type) === path.length) break;
    const { file, hop } =
      new Diagnostics().attempt(() => implementationOf(tree, environment, resource)) ?? {};
    if (file === undefined) return undefined;
    template = templateOf(compileFile(tree, file, resource.at));
    environment = inheritedEnvironment(environment, name, hop?.key);
  }
  return types;
}

function exists(instance: Instance | undefined): instance is Instance {
  return (instance?.physicalId ?? instance?.pending) !== undefined && instance?.action !== 'DELETE';
}

/** The record at the end of a path, and its stack. */
async function placeAt(
  live: LiveStack,
  [name = '', ...rest]: readonly string[],
): Promise<{ holder: LiveStack; record: ResourceRecord } | undefined> {
  const record = await live.record(name);
  if (rest.length === 0) return record && { holder: live, record };
  const child = exists(record?.current) ? await live.child(record.current) : undefined;
  return child && placeAt(child, rest);
}

/** If a replacement failed with nothing made, what there is to move is the instance before it. */
async function sourceAt(
  live: LiveStack,
  path: readonly string[],
): Promise<Pick<Relocation, 'instance' | 'older' | 'stackId' | 'region'> | undefined> {
  const { holder, record } = (await placeAt(live, path)) ?? {};
  if (!holder || !record) return undefined;
  // A replaced provider is what an earlier move came out of.
  const replaced = record.retired.filter(({ implementation }) => implementation !== PROVIDER);
  const older = [...replaced, record.current].filter(exists);
  const instance = older.pop();
  const { identifier, location } = holder.definition;
  return instance && { instance, older, stackId: String(identifier.id), region: location.region };
}

/** An entry that has been carried out, or that was never needed, is passed over. Those at fault are reported. */
export async function findRelocations(
  live: LiveStack,
  moves: readonly Move[],
  diagnostics: Diagnostics,
): Promise<Relocation[]> {
  const declared = (path: readonly string[]) => live.resolve(() => typesAlong(live, path));
  const found: Relocation[] = [];
  for (const { from, to: first, at } of moves) {
    const source = await sourceAt(live, from);
    if (!source || found.some(({ instance }) => instance.key === source.instance.key)) continue;
    // A resource that was renamed twice may be two names behind.
    const places = new Map([[first.join('/'), first]]);
    let to = first;
    for (const [place, path] of places) {
      if (await declared(path)) {
        to = path;
        break;
      }
      for (const next of moves) if (next.from.join('/') === place) places.set(next.to.join('/'), next.to);
    }
    if (to.join('/') === from.join('/')) continue;
    const [wraps, unwraps] = [startsWith(to, from), startsWith(from, to)];
    if (wraps ? source.instance.implementation === PROVIDER : await declared(from)) continue;
    const types = await declared(to);
    const refuse = (problem: string): void =>
      diagnostics.error(
        'bad-move',
        `"${from.join('/')}" cannot be moved to "${to.join('/')}": ${problem}`,
        at,
      );
    const isTaken =
      found.some((other) => other.to.join('/') === to.join('/')) ||
      (!unwraps && exists((await placeAt(live, to))?.record.current));
    if (!types) refuse('no such resource is in the template, or in a provider template that it uses');
    else if (isTaken) refuse('another resource is there');
    else if (source.region !== live.definition.location.region)
      refuse(`it is in the region ${source.region}`);
    else found.push({ from, to, at, types, ...source });
  }
  // A provider is put in its place before anything is moved into it.
  return found.sort((a, b) => a.to.length - b.to.length);
}
