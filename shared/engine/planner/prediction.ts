// What can be told in advance of a resource that is about to change.
import { attributeValue } from '../../check/attributes.ts';
import { memberDefinition } from '../../check/child.ts';
import { ifKnown, notKnownYet } from '../../definition/interruptions.ts';
import type { Datum } from '../../definition/node-data.ts';
import { Properties } from '../../definition/properties.ts';
import {
  declared,
  isNested,
  type Member,
  type NestedPlugin,
  type ResourcePlugin,
} from '../../definition/resource-plugin.ts';
import type { Instance } from '../../state/records.ts';
import { Unavailable } from '../../store/unavailable.ts';
import { entriesOf } from '../../template/template.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import {
  follow,
  isKnown,
  isList,
  isMap,
  UNKNOWN,
  type PartialValue,
  type Value,
} from '../../values/values.ts';
import { resourceContext, toText } from '../live/contexts.ts';
import type { LiveStack, ResourceReader } from '../live/live-stack.ts';
import { attributeWithin, type Contents } from '../live/nested-attributes.ts';
import type { Wanted } from '../live/wanted.ts';
import { keepsReference } from './forecast.ts';
import type { ChildPlan, Entry, StackPlan } from './stack-plan.ts';

/** A value of which some parts, or all, may not be known yet. */
export interface Predicted {
  readonly value: PartialValue;
  readonly secret?: boolean;
}

function datumAt({ value, secret }: Predicted, path: readonly Value[]): Datum | undefined {
  const [step, ...rest] = path;
  if (isKnown(value)) return { value: follow(value, path) ?? null, secret };
  if (step === undefined || value === UNKNOWN) return undefined;
  const inner =
    isMap(value) && typeof step === 'string'
      ? value.get(step)
      : isList(value) && typeof step === 'bigint'
        ? value.at(Number(step))
        : null;
  return datumAt({ value: inner ?? null, secret }, rest);
}

/** Lets the stack's functions read what the resource will be. */
export async function predict(
  live: LiveStack,
  name: string,
  { change, wanted, instance, child, isDoubtful }: Entry,
): Promise<void> {
  if (!wanted || change.kind === 'refuse') return;
  const isCurrent = instance !== undefined && instance === (await live.instance(name));
  if (isCurrent && (change.kind === 'none' || change.kind === 'record')) return live.provide(name);
  const { plugin } = wanted;
  const blank: ResourceReader = {
    attributeNames: Object.keys(plugin.attributes),
    followsPaths: true,
    read: () => Promise.resolve(undefined),
  };
  // It is one of two instances, and nothing tells which.
  if (isDoubtful || (change.kind === 'replace' && !change.certain)) return live.offer(name, blank);
  const kept = change.kind === 'create' || change.kind === 'replace' ? undefined : instance;
  const reference = kept && keepsReference(live, wanted, kept) ? { referenceId: kept.referenceId } : {};
  const more = isNested(plugin)
    ? child && (await nestedOffer(live, wanted, plugin, child, kept))
    : plainOffer(wanted, plugin, kept);
  live.offer(name, { ...blank, ...reference, ...more });
}

function plainOffer(
  { inputs }: Wanted,
  plugin: ResourcePlugin,
  kept: Instance | undefined,
): Partial<ResourceReader> {
  const values = (data: ReadonlyMap<string, Datum>) =>
    new Map([...data].map(([name, datum]) => [name, 'value' in datum ? datum.value : null]));
  const current = kept && {
    attributes: values(kept.attributes),
    properties: new Properties(kept.inputs.properties),
  };
  const { attributes = {}, keepsReference = false } =
    ifKnown(() => plugin.foresee?.({ properties: new Properties(inputs.properties), current })) ?? {};
  const read = (name: string, path: readonly Value[]): Promise<Datum | undefined> => {
    const given = declared(attributes, name);
    const value = typeof given === 'number' ? attributeValue(plugin, name, given) : given;
    const secret = inputs.secretProperties.length > 0 || declared(plugin.attributes, name)?.secret;
    return Promise.resolve(value === undefined ? undefined : datumAt({ value, secret }, path));
  };
  return kept && keepsReference ? { read, referenceId: kept.referenceId } : { read };
}

/** An output that cannot be computed counts as not known. */
export async function plannedOutputs({ live }: StackPlan): Promise<Map<string, Predicted>> {
  const { definition } = live;
  const outputs = new Map<string, Predicted>();
  for (const { name, value, condition } of entriesOf(definition.template.outputs)) {
    const evaluate = (): Predicted | undefined => {
      const isEnabled = condition ? definition.condition(condition) : true;
      return isEnabled === true
        ? definition.evaluate(value)
        : { value: isEnabled === false ? null : UNKNOWN };
    };
    await live.prefetch(new Diagnostics().attempt(() => definition.references(value)) ?? []);
    outputs.set(name, (await live.resolve(() => new Diagnostics().attempt(evaluate))) ?? { value: UNKNOWN });
  }
  return outputs;
}

function known<T>(value: T | undefined | typeof UNKNOWN): T {
  if (value === undefined || value === UNKNOWN) throw notKnownYet();
  return value;
}

function contentsOf({ plan, hasRandomNames }: ChildPlan): Contents {
  const { live, identifier, entries } = plan;
  const memberOf = (name: string): Member => ({
    name,
    definition: memberDefinition(live.definition.resourceDefinition(name)),
    action: 'UPDATE',
    status: 'COMPLETE',
    physicalId: undefined,
    createdAt: undefined,
    get referenceId() {
      return live.definition.resource(name).referenceId();
    },
  });
  return {
    stack: {
      get id() {
        return known(identifier.id);
      },
      get name() {
        return known(identifier.name);
      },
    },
    has: async (member) => entries.has(member),
    members: async () =>
      known(hasRandomNames ? undefined : live.definition.enabledResourceNames().map(memberOf)),
    reference: async (member) => known(live.offered(member)?.referenceId),
    attribute: async (member, name, path) => known(await live.offered(member)?.read(name, path)),
  };
}

async function nestedOffer(
  live: LiveStack,
  wanted: Wanted,
  plugin: NestedPlugin,
  child: ChildPlan,
  kept: Instance | undefined,
): Promise<Partial<ResourceReader>> {
  const contents = contentsOf(child);
  // `collect` only renames and groups the outputs, so parts that are not known pass through it.
  const outputs = (await plannedOutputs(child.plan)) as ReadonlyMap<string, Datum>;
  const collected = ifKnown(() => plugin.collect?.(outputs, contents.stack) ?? new Map<string, Datum>());
  if (!collected) return {};
  const at = (datum: Datum | undefined, path: readonly Value[]) =>
    datum && 'value' in datum ? datumAt(datum, path) : undefined;
  const referenceId = ifKnown(() => {
    const given = plugin.referenceId?.(collected, contents.stack);
    return given && !('value' in given && given.value === null)
      ? at(given, [])
      : { value: known(live.tree.plugins.naming.stackReference(child.plan.identifier)) };
  });
  const read = async (name: string, path: readonly Value[]): Promise<Datum | undefined> => {
    if (collected.has(name)) return at(collected.get(name), path);
    const context = resourceContext(live, wanted.resource.name, {
      ...kept,
      requires: [],
      state: toText(child.state),
      inputs: wanted.inputs,
    });
    return attributeWithin(plugin, context, contents, name, path).catch((error: unknown) => {
      if (error instanceof Unavailable) throw error;
      return undefined;
    });
  };
  return { referenceId, read };
}
