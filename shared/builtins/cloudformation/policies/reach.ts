// Finds the cloud resources that must call back, which they cannot do to a host that is only on loopback.
import { Diagnostics, ifKnown, isMap, isNested, type CheckedResource } from '../../../plugin.ts';
import { HANDLES } from '../../common/waiting/signals.ts';
import { pollsForDeployments } from '../../openstack-on-aws/nova/server.ts';
import { quorumOf, rollingOf } from './policies.ts';

function awaitsSignals({ plugin, inputs }: CheckedResource): boolean {
  const { type } = plugin;
  return (
    ifKnown(() => quorumOf(type, inputs)) !== undefined ||
    ifKnown(() => rollingOf(type, inputs)?.awaitsSignals) === true ||
    pollsForDeployments(type, inputs.properties) ||
    (plugin.signal !== undefined && !isNested(plugin))
  );
}

export function checkReach(callers: readonly CheckedResource[], found: Diagnostics, base: string): void {
  const handles = callers.filter(
    ({ plugin, inputs }) =>
      HANDLES.includes(plugin.type) &&
      !(isMap(inputs.properties) && inputs.properties.get('signal_transport') === 'NO_SIGNAL'),
  );
  const holders = new Set(
    [...callers.filter((one) => one.readsStackUrl), ...handles].map(({ resource }) => resource.name),
  );
  // A value or a config passes a URL on. A wait condition does not.
  const carriers = callers.filter(
    ({ plugin, inCloud }) => !inCloud && !plugin.type.endsWith('WaitCondition'),
  );
  for (let before = 0; before < holders.size;) {
    before = holders.size;
    for (const { resource, reads } of carriers)
      if (reads.some((name) => holders.has(name))) holders.add(resource.name);
  }
  for (const caller of callers) {
    const { resource, inCloud, reads } = caller;
    if (inCloud && (awaitsSignals(caller) || [resource.name, ...reads].some((name) => holders.has(name))))
      found.error(
        'unreachable',
        `Resource "${resource.name}" would have to signal ${base}, which cannot be reached from the cloud`,
        resource.at,
        'Deploy Calor on AWS and pass --endpoint, or pass --simulate to rehearse the stack',
      );
  }
}
