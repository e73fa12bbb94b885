// One call of a plugin's action, and what is kept of its answer.
import type { Datum } from '../../definition/node-data.ts';
import { findingsOf } from '../../definition/plugin-returns.ts';
import { Properties } from '../../definition/properties.ts';
import type { ActionContext, Findings, Outcome, ResourcePlugin } from '../../definition/resource-plugin.ts';
import { attributeValue } from '../../check/attributes.ts';
import { scrub, secretTexts } from '../../values/secrets.ts';
import type { Instance, Pending } from '../../state/records.ts';
import { causeOf, fromText, resourceContext, toText, actWithinTime } from '../live/contexts.ts';
import type { Work } from './work.ts';
import { propertiesBefore } from '../../plan/decide.ts';

export function actionContext(
  { live, node, claimed }: Work,
  instance: Instance,
  pending: Pending,
): ActionContext {
  const { token, startedAt, progress, inputs } = pending;
  return {
    ...resourceContext(live, node.resource, instance, inputs),
    token,
    startedAt,
    progress: fromText(progress),
    replacedStates: claimed.record.retired.map(({ state }) => fromText(state)),
  };
}

export async function callPlugin(
  work: Work,
  plugin: ResourcePlugin,
  instance: Instance,
  pending: Pending,
): Promise<Outcome> {
  const verb = pending.verb === 'adopt' && !plugin.adopt ? 'read' : pending.verb;
  if (!plugin[verb]) return { done: true };
  const context = {
    ...actionContext(work, instance, pending),
    previous: new Properties(propertiesBefore(instance, plugin, pending.inputs?.properties ?? null)),
    snapshot: fromText(pending.snapshot),
  };
  const outcome = await actWithinTime(work.live, () => plugin[verb]?.(context)).catch((error: unknown) => {
    keepFindings(work, instance.key, pending, findingsOf(error));
    throw error;
  });
  if (outcome?.done === true || (outcome?.done === false && outcome.seconds >= 0)) return outcome;
  // Whatever else is wrong, what it made must not be lost.
  keepFindings(work, instance.key, pending, { physicalId: (outcome as Findings | undefined)?.physicalId });
  throw new Error(`Its plugin's ${verb} must return { done: true } or { done: false, progress, seconds }`);
}

/** Throws if the plugin returned something that cannot be stored. */
export function keepFindings(
  { claimed, host }: Work,
  key: string,
  { verb }: Pending,
  findings: Findings,
): void {
  const physicalId = verb === 'create' || verb === 'adopt' ? findings.physicalId : undefined;
  // First and alone, so that nothing wrong with the rest can lose it.
  if (physicalId) claimed.changeInstance(key, (instance) => ({ ...instance, physicalId }));
  const state = toText(findings.state);
  const plugin = host.pluginOf(claimed.instance(key));
  const attributes = Object.entries(findings.attributes ?? {}).map(([name, value]): [string, Datum] => [
    name,
    { value: attributeValue(plugin, name, value) },
  ]);
  claimed.changeInstance(key, (instance) => ({
    ...instance,
    attributes: new Map([...instance.attributes, ...attributes]),
    secret: findings.secret ?? instance.secret,
    ...(state !== undefined && (verb === 'snapshot' ? { snapshot: state } : { state })),
  }));
}

export async function referenceOf(
  { live, node }: Work,
  plugin: ResourcePlugin,
  instance: Instance,
): Promise<Datum> {
  const { physicalId = null } = instance;
  if (!plugin.referenceId)
    return {
      value: physicalId,
      secret: physicalId !== null && scrub(physicalId, secretTexts(instance.inputs)) !== physicalId,
    };
  const hasSecrets =
    Object.values(plugin.attributes).some((schema) => schema.secret) || instance.signalToken !== undefined;
  try {
    const value = await live.resolve(() =>
      plugin.referenceId?.(resourceContext(live, node.resource, instance)),
    );
    return { value: value ?? null, secret: hasSecrets || instance.inputs.secretProperties.length > 0 };
  } catch (error) {
    return { error: causeOf(error, instance) };
  }
}
