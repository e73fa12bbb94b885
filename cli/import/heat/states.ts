// What Calor keeps of each resource that only Heat can tell: generated secrets, signals, outputs and sizes.
import {
  CFN,
  HANDLES,
  NATIVE,
  SWIFT_HANDLE,
  type Signal,
} from '../../../shared/builtins/common/waiting/signals.ts';
import type { ImportedDeployment } from '../../../shared/builtins/heat/deployments/adopt.ts';
import { segment } from '../../../shared/builtins/openstack/client/client.ts';
import { parseJson } from '../../../shared/syntax/json.ts';
import { jsonText, pythonText, scalarText } from '../../../shared/values/text.ts';
import { isList, MASK, type Value } from '../../../shared/values/values.ts';
import { member } from '../../common/replies.ts';
import type { Heat } from './client.ts';
import { SERVER, serverState, type PropertyReader } from './servers.ts';
import { mapAt, type SourceResource, type SourceStack } from './source.ts';

export const DEPLOYMENTS = ['OS::Heat::SoftwareDeployment', 'OS::Heat::StructuredDeployment'];

export interface Subject {
  readonly heat: Heat;
  readonly stack: SourceStack;
  readonly resource: SourceResource;
  readonly propertyOf: PropertyReader;
  /** The physical IDs of the whole tree. */
  readonly managed: ReadonlySet<string>;
}

async function attribute(
  { heat, resource }: Pick<Subject, 'heat' | 'resource'>,
  name: string,
): Promise<Value> {
  return member(await heat.get(resource.url, { with_attr: name }), 'resource', 'attributes', name);
}

/** Calor would otherwise make a new one, or go on with none. */
async function secret(subject: Subject, name: string): Promise<string> {
  const value = await attribute(subject, name);
  if (typeof value === 'string' && value !== '' && value !== MASK) return value;
  throw new Error(`Heat does not give out the ${name} of ${subject.resource.path}, so it would be lost`);
}

async function keyPair(subject: Subject): Promise<object | undefined> {
  const property = (name: string) => subject.propertyOf(subject.resource.name, name);
  const isSaved =
    /^true$/i.test(scalarText(property('save_private_key') ?? null) ?? '') && !property('public_key');
  const key = isSaved ? await secret(subject, 'private_key') : await attribute(subject, 'private_key');
  return key ? { private_key: key } : undefined;
}

async function removedMembers(subject: Subject): Promise<object> {
  const listed = await attribute(subject, 'removed_rsrc_list');
  const names = new Set(subject.stack.nested.get(subject.resource.name)?.resources.map(({ name }) => name));
  // An old Heat has no such attribute, but the gaps among the members show most of it.
  const below = Array.from({ length: Math.max(0, ...[...names].map(Number)) }, (_, index) => String(index));
  const removed = new Set([...(isList(listed) ? listed.map(pythonText) : []), ...below]);
  return { removed: [...removed].filter((name) => !names.has(name)).sort() };
}

function signal(id: string, data: Value, reason: Value = '', status: Value = 'SUCCESS'): Signal {
  const outcome = status === 'SUCCESS' ? status : 'FAILURE';
  return { id, status: outcome, reason: jsonText(reason), data: jsonText(data), at: 0 };
}

async function handleSignals({ heat, resource }: Subject): Promise<object> {
  const entries = [...mapAt(await heat.get(`${resource.url}/metadata`), 'metadata')];
  const signals = entries.flatMap(([id, one]) =>
    [NATIVE, CFN]
      .filter(({ status }) => member(one, status) !== null)
      .map(({ data, reason, status }) =>
        signal(id, member(one, data), member(one, reason), member(one, status)),
      ),
  );
  return { signals };
}

/** Its signals are objects in Swift, which Heat shows through the resource that waited for them. */
async function swiftHandle(subject: Subject): Promise<object> {
  const { heat, stack, resource, propertyOf } = subject;
  const waiter = stack.resources.find(
    ({ name, implementation }) =>
      implementation === 'OS::Heat::SwiftSignal' && propertyOf(name, 'handle') === resource.physicalId,
  );
  const data = waiter && (await attribute({ heat, resource: waiter }, 'data'));
  const signals = [...mapAt(typeof data === 'string' ? parseJson(data) : null)].map(([id, one]) =>
    signal(id, one),
  );
  return { signals, endpoint: await secret(subject, 'endpoint') };
}

/** A deployment's record and its derived config. One that has never run has neither. */
export async function lastRun(
  heat: Heat,
  { physicalId }: SourceResource,
): Promise<{ deployment: Value; config: Value } | undefined> {
  if (!physicalId) return undefined;
  const deployment = member(
    await heat.get(`/software_deployments/${segment(physicalId)}`),
    'software_deployment',
  );
  const configId = pythonText(member(deployment, 'config_id'));
  return {
    deployment,
    config: member(await heat.get(`/software_configs/${segment(configId)}`), 'software_config'),
  };
}

async function deployment({ heat, resource }: Subject): Promise<ImportedDeployment | undefined> {
  const run = await lastRun(heat, resource);
  return run && { imported: { deployment: jsonText(run.deployment), config: jsonText(run.config) } };
}

type Reader = (subject: Subject) => Promise<object | undefined> | object;

const READERS = new Map<string, Reader>([
  ['OS::Heat::RandomString', async (subject) => ({ value: await secret(subject, 'value') })],
  ['OS::Heat::TestResource', async (subject) => ({ value: await attribute(subject, 'output') })],
  ['OS::Heat::ResourceGroup', removedMembers],
  [
    'OS::Heat::AutoScalingGroup',
    ({ stack, resource }) => ({ size: stack.nested.get(resource.name)?.resources.length }),
  ],
  ['OS::Nova::KeyPair', keyPair],
  [
    SERVER,
    ({ heat, resource, propertyOf, managed }) =>
      serverState(heat.cloud, resource, propertyOf(resource.name, 'networks'), managed),
  ],
  [SWIFT_HANDLE, swiftHandle],
  ...HANDLES.map((type) => [type, handleSignals] as const),
  ...DEPLOYMENTS.map((type) => [type, deployment] as const),
]);

/** A type that is not listed finds its own state in the cloud. */
export async function stateOf(subject: Subject): Promise<object | undefined> {
  return READERS.get(subject.resource.implementation)?.(subject);
}
