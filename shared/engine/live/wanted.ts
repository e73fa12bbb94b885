// What the definition asks of one resource, and how that differs from an instance.
import { hash } from 'node:crypto';
import { childEnvironment, type Parent } from '../../check/child.ts';
import { dependenciesOf, type Dependencies } from '../../check/dependencies.ts';
import { evaluateInputs } from '../../check/inputs.ts';
import { implementationOf } from '../../check/types.ts';
import { discreet } from '../../definition/discreet.ts';
import type { Change } from '../../definition/extension.ts';
import type { PartialInputs } from '../../definition/inputs.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import { EMPTY_ENVIRONMENT, type Environment } from '../../environment/environment.ts';
import { environmentSpelling, environmentValue, settingValues } from '../../environment/write.ts';
import { decide, type OperationDemands } from '../../plan/decide.ts';
import { attemptedInputs, type Instance } from '../../state/resource.ts';
import { encode } from '../../values/codec.ts';
import { Diagnostics, type Diagnostic } from '../../values/diagnostics.ts';
import { identical } from '../../values/values.ts';
import { leavingIgnored } from './ignored.ts';
import type { LiveStack } from './live-stack.ts';

export interface Wanted extends Parent {
  /** What its type's checks said of the inputs. */
  readonly warnings: readonly Diagnostic[];
}

/** Runs `work` to its end, and then throws every mistake that it reported. */
export function checked<T>(live: LiveStack, work: (diagnostics: Diagnostics) => T): Promise<T> {
  return live.resolve(() => {
    const diagnostics = new Diagnostics();
    const result = work(diagnostics);
    diagnostics.throwIfErrors();
    return result;
  });
}

export function dependenciesIn(
  { definition, tree }: LiveStack,
  name: string,
  diagnostics: Diagnostics,
): Dependencies {
  return dependenciesOf(definition, definition.resourceDefinition(name), tree.plugins, diagnostics);
}

/** With `inputs`, they are not evaluated again. */
export function wantedOf(live: LiveStack, name: string, inputs?: PartialInputs): Promise<Wanted> {
  const { definition: stack, tree, depth } = live;
  return checked(live, (diagnostics) => {
    const resource = stack.resourceDefinition(name);
    const subject = { stack, resource, depth, ...implementationOf(tree, stack.environment, resource) };
    const evaluated = inputs ?? evaluateInputs(subject, tree, diagnostics);
    return {
      ...subject,
      plugin: discreet(subject.plugin, evaluated),
      inputs: evaluated,
      warnings: diagnostics.list,
    };
  });
}

export function changeFor(
  live: LiveStack,
  written: Wanted,
  instance: Instance | undefined,
  demands?: OperationDemands,
): Promise<Change> {
  const wanted = leavingIgnored(written, instance);
  const { resource, inputs } = wanted;
  const plugin = discreet(discreet(wanted.plugin, instance?.inputs), instance && attemptedInputs(instance));
  return live.resolve(() => {
    const stale = instance !== undefined && isNested(plugin) && isStale(live, wanted, instance);
    return live.tree.plugins.extensions.reduce(
      (change, extension) => extension.decide?.(wanted, change) ?? change,
      decide(instance, { ...demands, type: resource.type, plugin, inputs, stack: wanted.stack, stale }),
    );
  });
}

export function isStale(
  { tree, lookups }: LiveStack,
  wanted: Wanted,
  { nested, dirty, pending, inputs }: Instance,
): boolean {
  if (!nested) return false;
  const { basis } = nested;
  if (!basis || dirty || pending || basis.inherited !== inheritanceDigest(wanted)) return true;
  if (!identical(inputs.marks, wanted.inputs.marks)) return true;
  if (lookups.haveChanged(basis.lookups)) return true;
  return [...basis.files].some(([file, digest]) => (tree.files.digest(file) ?? null) !== digest);
}

function digestOf(data: unknown): string {
  return hash('sha256', encode(data), 'base64url');
}

/** Goes up when built-in types would decide otherwise than before, so that the next update enters every nested stack. */
const BUILT_INS_REVISION = 2;

// A tree can have thousands of defaults, which all its stacks share.
const hashedDefaults = new WeakMap<Environment['parameterDefaults'], string>();

/** Stands for all that a nested stack takes from its parent, apart from the inputs and the files' content. */
export function inheritanceDigest(wanted: Wanted): string {
  const environment = childEnvironment(wanted);
  const { registry, parameterDefaults, imported } = environment;
  let defaults = hashedDefaults.get(parameterDefaults);
  if (!defaults) {
    const [values, spelling] = [settingValues(parameterDefaults), environmentSpelling(environment)];
    hashedDefaults.set(parameterDefaults, (defaults = digestOf(spelling ? [values, spelling] : values)));
  }
  const { template, location } = wanted.stack;
  return digestOf([
    BUILT_INS_REVISION,
    wanted.file ?? template.file,
    environmentValue({ ...EMPTY_ENVIRONMENT, registry, imported }),
    defaults,
    location,
    wanted.depth,
    ...(wanted.inputs.spelling ? [wanted.inputs.spelling] : []),
  ]);
}
