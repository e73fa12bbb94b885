// Finds the cloud resources that must call back, which they cannot do to a host that is only on loopback.
import { ifKnown } from '../../../definition/interruptions.ts';
import { isNested, type ResourceType } from '../../../definition/resource-plugin.ts';
import { pollsForDeployments } from '../../openstack-on-aws/nova/server.ts';
import { HANDLES } from '../../common/waiting/signals.ts';
import type { Diagnostic } from '../../../values/diagnostics.ts';
import type { ResourceDefinition } from '../../../template/template.ts';
import { isMap } from '../../../values/values.ts';
import type { PartialInputs } from '../../../check/inputs.ts';
import { quorumOf, rollingOf } from './policies.ts';

export interface Caller {
  readonly resource: ResourceDefinition;
  readonly plugin: ResourceType;
  readonly inputs: PartialInputs;
  /** The resources whose values it reads. */
  readonly reads: readonly string[];
  /** It is a cloud resource, or a nested stack with one. */
  readonly inCloud: boolean;
}

function awaitsSignals({ plugin, inputs }: Caller): boolean {
  const { type } = plugin;
  return (
    ifKnown(() => quorumOf(type, inputs)) !== undefined ||
    ifKnown(() => rollingOf(type, inputs)?.awaitsSignals) === true ||
    pollsForDeployments(type, inputs.properties) ||
    (plugin.signal !== undefined && !isNested(plugin))
  );
}

/** `givenUrl` names the resources that read the stack's own URL. */
export function unreachable(
  callers: readonly Caller[],
  givenUrl: readonly string[],
  base: string,
): Diagnostic[] {
  const handles = callers.filter(
    ({ plugin, inputs }) =>
      HANDLES.includes(plugin.type) &&
      !(isMap(inputs.properties) && inputs.properties.get('signal_transport') === 'NO_SIGNAL'),
  );
  const holders = new Set([...givenUrl, ...handles.map(({ resource }) => resource.name)]);
  // A value or a config passes a URL on. A wait condition does not.
  const carriers = callers.filter(
    ({ plugin, inCloud }) => !inCloud && !plugin.type.endsWith('WaitCondition'),
  );
  for (let before = 0; before < holders.size;) {
    before = holders.size;
    for (const { resource, reads } of carriers)
      if (reads.some((name) => holders.has(name))) holders.add(resource.name);
  }
  return callers
    .filter(
      (caller) =>
        caller.inCloud &&
        (awaitsSignals(caller) || [caller.resource.name, ...caller.reads].some((name) => holders.has(name))),
    )
    .map(({ resource }) => ({
      severity: 'error',
      code: 'unreachable',
      message: `Resource "${resource.name}" would have to signal ${base}, which cannot be reached from the cloud`,
      at: resource.at,
      hint: 'Deploy Calor on AWS and pass --endpoint, or pass --simulate to rehearse the stack',
    }));
}
