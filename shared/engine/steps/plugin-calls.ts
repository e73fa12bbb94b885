// One call of a plugin's action, and what is kept of its answer.
import { attributeValue } from '../../check/attributes.ts';
import { secretTexts } from '../../definition/inputs.ts';
import type { Datum } from '../../definition/node-data.ts';
import { findingsOf } from '../../definition/plugin-returns.ts';
import { Properties } from '../../definition/properties.ts';
import type { ActionContext, Findings, Outcome, ResourcePlugin } from '../../definition/resource-plugin.ts';
import { propertiesBefore } from '../../plan/decide.ts';
import type { Instance, Pending } from '../../state/resource.ts';
import { marksAt, secrecyOf } from '../../values/marks.ts';
import { scrub } from '../../values/secrets.ts';
import { actWithinTime, causeOf, fromText, resourceContext, toText } from '../live/contexts.ts';
import { shownId } from '../runtime/resource-records.ts';
import type { Work } from './work.ts';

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

function secretsInId({ physicalId = '', inputs, idSecrets = [] }: Instance): string[] | undefined {
  const found = [...new Set([...idSecrets, ...secretTexts(inputs)])].filter(
    (text) => scrub(physicalId, [text]) !== physicalId,
  );
  return found.length > 0 ? found : undefined;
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
    idSecrets: secretsInId(instance),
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
      ...secrecyOf(shownId(instance) !== instance.physicalId || undefined, instance.inputs.sources),
    };
  const hasSecrets =
    Object.values(plugin.attributes).some((schema) => schema.secret) || instance.signalToken !== undefined;
  try {
    const value = await live.resolve(() =>
      plugin.referenceId?.(resourceContext(live, node.resource, instance)),
    );
    return {
      value: value ?? null,
      ...secrecyOf(
        hasSecrets || (marksAt(instance.inputs.marks, 'properties') && true),
        instance.inputs.sources,
      ),
    };
  } catch (error) {
    return { error: causeOf(error, instance) };
  }
}
