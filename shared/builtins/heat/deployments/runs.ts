// One run of a deployment: put a config where its server polls, and wait for the reply.
import {
  EMPTY_MAP,
  follow,
  isList,
  marksAt,
  marksFrom,
  type ActionContext,
  type Outcome,
  type Properties,
  type Value,
} from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { unlessMissing } from '../../openstack/client/errors.ts';
import { deleteRelay, pauseFor, relayIn, type Relay } from '../../openstack/objects/relay.ts';
import { derivedConfig } from './derive.ts';
import { publish } from './feeds.ts';
import {
  configMarks,
  configsOf,
  deploymentMarks,
  deploymentsOf,
  nameOf,
  putDeployment,
  removeDeployment,
  type Config,
  type Deployment,
} from './records.ts';
import { checkDeliverable, fetchReply, relayFor, replyUrl } from './relayed.ts';
import { STANDARD_OUTPUTS, STATUS_CODE } from './replies.ts';

export const COMPONENT_GROUP = 'component';

/** A reply wakes the resource, so this only covers a wake-up that was lost. */
const POLL_SECONDS = 60;
/** Nothing wakes it when the reply comes to Swift. */
const SWIFT_POLL_SECONDS = 3;
const TOKEN_BYTES = 24;

/** The derived configs that may exist. Each is noted here before it is stored, so that none is left behind. */
type State = { readonly configs: readonly string[]; readonly relay?: Relay };

function configsIn({ state }: ActionContext): readonly string[] {
  return stored<State>(state).configs ?? [];
}

async function sourceOf(context: ActionContext, mustExist: boolean): Promise<Config | undefined> {
  const id = context.properties.string('config');
  const source = id ? await configsOf(context).get(id) : undefined;
  if (id && !source && mustExist)
    throw new Error(`Its config "${id}" is not a software config of this project`);
  return source;
}

/** A component says for itself which actions it has something to do in. */
function actsIn(action: string, properties: Properties, source: Config | undefined): boolean {
  if (source?.group !== COMPONENT_GROUP) return properties.list('actions')?.includes(action) ?? false;
  const parts = follow(source.config, ['configs']);
  const actionsOf = (part: Value): Value | undefined => follow(part, ['actions']);
  return isList(parts) && parts.map(actionsOf).some((actions) => isList(actions) && actions.includes(action));
}

export async function runsOnDelete(context: ActionContext, properties: Properties): Promise<boolean> {
  return actsIn('DELETE', properties, await configsOf(context).get(properties.string('config') ?? ''));
}

async function begin(
  context: ActionContext,
  action: string,
  source: Config | undefined,
  before?: Deployment,
): Promise<Deployment> {
  const { properties, stack, physicalId: id = '', signalUrl = '', now } = context;
  const signals = properties.string('signal_transport') !== 'NO_SIGNAL';
  // In a rehearsal there is no server to reply.
  const waits = signals && !stack.location.simulated;
  const token = Buffer.from(context.random(TOKEN_BYTES)).toString('hex');
  const base = signalUrl.slice(0, signalUrl.lastIndexOf('/v1/signal/'));
  const url = `${base}/v1/signal/deployments/${stack.identifier.project}/${id}/${token}`;
  const relay = relayIn(context.state);
  const replyTo = { url: relay ? await replyUrl(context, relay) : url, isSwift: relay !== undefined };
  const config = derivedConfig(context, source, action, signals ? replyTo : undefined);
  const madeUp = [
    ...STANDARD_OUTPUTS,
    ...config.outputs.filter((one) => !one.get('error_output')).map(nameOf),
  ].map((name): [string, Value] => [name, name === STATUS_CODE ? 0n : `simulated-${name}`]);
  // A script may print what it was given, and the last run's outputs stay until the next reply.
  const printed =
    context.marks ?? configMarks(source) ?? (before && marksAt(deploymentMarks(before), 'outputValues'));
  const deployment: Deployment = {
    id,
    serverId: properties.string('server') ?? '',
    configId: config.id,
    inputValues: properties.map('input_values') ?? EMPTY_MAP,
    outputValues: signals && !waits ? new Map(madeUp) : before?.outputValues,
    action,
    status: waits ? 'IN_PROGRESS' : 'COMPLETE',
    reason: waits ? 'Deploy data available' : 'Not waiting for outputs signal',
    createdAt: before?.createdAt ?? now,
    updatedAt: before && now,
    owner: { stackId: String(stack.identifier.id), resource: context.name },
    token,
    marks:
      marksFrom([
        ['inputValues', marksAt(context.marks, 'input_values')],
        ['outputValues', printed && true],
      ]) ?? null,
  };
  await configsOf(context).change(config.id, () => config);
  await putDeployment(context, deployment);
  return deployment;
}

async function removeConfigs(context: ActionContext, except?: string): Promise<void> {
  for (const id of configsIn(context))
    if (id !== except) await configsOf(context).change(id, () => undefined);
}

export async function run(context: ActionContext, action: string): Promise<Outcome> {
  const { token, physicalId = token, progress } = context;
  const source = progress === 'begun' ? undefined : await sourceOf(context, action !== 'DELETE');
  const before = await deploymentsOf(context).get(physicalId);
  const hasBegun = before?.configId === token;
  if (!hasBegun && !actsIn(action, context.properties, source))
    return { done: true, physicalId, secret: before ? undefined : false };
  if (!configsIn(context).includes(token)) {
    if (action !== 'DELETE') await checkDeliverable(context);
    const state: State = { configs: [...configsIn(context), token], relay: await relayFor(context, !before) };
    return { done: false, physicalId, progress: null, seconds: 0, state };
  }
  const relay = relayIn(context.state);
  const begun = hasBegun ? before : await begin(context, action, source, before);
  if (progress !== 'begun') await publish(context, begun.serverId);
  const deployment = relay && hasBegun ? await fetchReply(context, relay, begun).catch(pauseFor) : begun;
  if ('seconds' in deployment) return { done: false, progress: 'begun', ...deployment };
  const { status, reason, serverId } = deployment;
  await removeConfigs(context, token);
  if (status === 'FAILED') throw new Error(reason);
  const state: State = { configs: [token], relay };
  const secret = marksAt(deploymentMarks(deployment), 'outputValues') !== undefined;
  if (status === 'COMPLETE') return { done: true, state, secret };
  return {
    done: false,
    progress: 'begun',
    seconds: relay ? SWIFT_POLL_SECONDS : POLL_SECONDS,
    secret,
    state,
    reason: `Waiting for a signal from ${serverId}`,
  };
}

/** The `DELETE` run may save data, so it is skipped only if the server is gone, or has never answered. */
export async function remove(context: ActionContext): Promise<Outcome> {
  const { physicalId: id = '', properties } = context;
  const last = await deploymentsOf(context).get(id);
  const isUnanswered =
    last?.action === 'CREATE' && last.status === 'IN_PROGRESS' && last.updatedAt === undefined;
  const isOver = !last && (context.progress ?? null) !== null;
  const outcome = last?.isServerGone || isUnanswered || isOver ? undefined : await run(context, 'DELETE');
  if (outcome?.done === false) return outcome;
  const serverId = properties.string('server') ?? '';
  await removeDeployment(context, id, serverId);
  await removeConfigs(context);
  await publish(context, serverId).catch(unlessMissing);
  return deleteRelay(context);
}
