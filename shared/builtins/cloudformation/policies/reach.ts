// Finds the cloud resources that must call back, which they cannot do to a host that is only on loopback.
import {
  Diagnostics,
  expressionsOf,
  ifKnown,
  isMap,
  isNested,
  type CheckedResource,
  type Clouds,
  type Diagnostic,
  type PartialValue,
} from '../../../plugin.ts';
import { HANDLES, NATIVE_HANDLE } from '../../common/waiting/signals.ts';
import { pollsForDeployments } from '../../openstack-on-aws/nova/server.ts';
import { isOnOpenStack } from '../../openstack/objects/relay.ts';
import { hasTempUrls } from '../../openstack/objects/temp-urls.ts';
import { quorumOf, rollingOf } from './policies.ts';

/** Of a warning that refuses the request only if the cloud turns out to have no Swift. */
const NEEDS_SWIFT = 'needs-swift';
const DEPLOYMENT = /^OS::Heat::(?:Software|Structured)Deployment$/;

const ON_AWS = 'Deploy Calor on AWS and pass --endpoint, or pass --simulate to rehearse the stack';
const PUBLIC_HOST = 'a host with a public URL, as from calor serve --public-url';
const THROUGH_SWIFT = `Signal through Swift: use the curl_cli of an ${NATIVE_HANDLE}, or signal_transport: TEMP_URL_SIGNAL with a PUT, and POLL_TEMP_URL for a server's deployments. Or use ${PUBLIC_HOST}`;

function awaitsSignals({ plugin, inputs }: CheckedResource): boolean {
  const { type } = plugin;
  return (
    ifKnown(() => quorumOf(type, inputs)) !== undefined ||
    ifKnown(() => rollingOf(type, inputs)?.awaitsSignals) === true ||
    pollsForDeployments(type, inputs.properties) ||
    (plugin.signal !== undefined && !isNested(plugin))
  );
}

function transportOf({ inputs: { properties } }: CheckedResource): PartialValue | undefined {
  return isMap(properties) ? properties.get('signal_transport') : undefined;
}

/** Whether all that the reader takes from the handle leads to Swift. */
function readsOnlySwift({ stack, resource }: CheckedResource, handle: CheckedResource): boolean {
  if (handle.plugin.type !== NATIVE_HANDLE || !isOnOpenStack(stack)) return false;
  const transport = transportOf(handle) ?? 'TOKEN_SIGNAL';
  const read = expressionsOf(resource)
    .flatMap((expression) => stack.references(expression, new Diagnostics()))
    .filter((reference) => reference.resource === handle.resource.name);
  const isCommand = read.every(({ attribute }) => attribute === 'curl_cli');
  return transport === 'TEMP_URL_SIGNAL' || (transport === 'TOKEN_SIGNAL' && isCommand);
}

/** The names of those that `holds` is true of, and of all that are given a URL by them. */
function holdersOf(
  callers: readonly CheckedResource[],
  holds: (caller: CheckedResource) => boolean,
): Set<string> {
  // A value or a config passes a URL on. A wait condition does not.
  const takers = callers.filter(({ plugin, inCloud }) => inCloud || !plugin.type.endsWith('WaitCondition'));
  const holders = new Set(takers.filter(holds).map(({ resource }) => resource.name));
  const passers = new Set(
    callers.filter((one) => !one.inCloud || one.readsStackUrl).map(({ resource }) => resource.name),
  );
  for (let before = 0; before < holders.size;) {
    before = holders.size;
    for (const { resource, reads } of takers)
      if (reads.some((name) => holders.has(name) && passers.has(name))) holders.add(resource.name);
  }
  return holders;
}

export function checkReach(callers: readonly CheckedResource[], found: Diagnostics, base: string): void {
  const handles = new Map(
    callers
      .filter((one) => HANDLES.includes(one.plugin.type) && transportOf(one) !== 'NO_SIGNAL')
      .map((one) => [one.resource.name, one]),
  );
  const handlesOf = ({ reads }: CheckedResource): CheckedResource[] =>
    reads.flatMap((name) => handles.get(name) ?? []);
  const ofAny = holdersOf(callers, (one) => handlesOf(one).length > 0);
  const ofHost = holdersOf(
    callers,
    (one) => one.readsStackUrl || handlesOf(one).some((handle) => !readsOnlySwift(one, handle)),
  );
  for (const caller of callers) {
    const { resource, plugin, stack, inCloud } = caller;
    const isNative = isOnOpenStack(stack);
    const isDeployment = isNative && DEPLOYMENT.test(plugin.type);
    // A SwiftSignal only reads what its handle has.
    if (plugin.type === 'OS::Heat::SwiftSignal') continue;
    if ((inCloud && awaitsSignals(caller)) || ((inCloud || isDeployment) && ofHost.has(resource.name)))
      found.error(
        'unreachable',
        `Resource "${resource.name}" would have to signal ${base}, which cannot be reached from the cloud`,
        resource.at,
        isNative ? THROUGH_SWIFT : ON_AWS,
      );
    else if (isDeployment || (inCloud && ofAny.has(resource.name)))
      found.warn(
        NEEDS_SWIFT,
        `Resource "${resource.name}" needs a way for signals: ${base} cannot be reached from the cloud, which has no Swift with temporary URLs that this user may use`,
        resource.at,
        `TEMP_URL_SIGNAL and POLL_TEMP_URL need that too. Use ${PUBLIC_HOST}`,
      );
  }
}

export async function lacksSwift({ code }: Diagnostic, { openstack }: Clouds): Promise<boolean> {
  return code === NEEDS_SWIFT && !(await hasTempUrls(openstack));
}
