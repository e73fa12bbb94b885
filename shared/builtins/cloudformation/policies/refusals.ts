// The creates and updates that cannot be made as a resource's policies ask.
import {
  declared,
  ifKnown,
  isMap,
  isNested,
  Properties,
  type EvaluatedResource,
  type PartialInputs,
  type Subject,
} from '../../../plugin.ts';
import { isRetired } from '../../aws/catalog.ts';
import { deleteOptionOf } from '../../aws/cloud-control/delete-options.ts';
import { isMemcached } from '../../aws/common/snapshots.ts';
import { LAUNCH_PROPERTIES, SCALING_GROUP, SIGNALLED_TYPES } from '../format/policies.ts';

/** The keys of UpdatePolicy that are not followed, each with the properties whose change it governs. */
const UNFOLLOWED: Readonly<Record<string, readonly string[] | 'any'>> = {
  AutoScalingInstanceRefresh: [...LAUNCH_PROPERTIES, 'AvailabilityZones', 'AvailabilityZoneIds'],
  CodeDeployLambdaAliasUpdate: ['FunctionVersion'],
  EnableVersionUpgrade: ['EngineVersion', 'ElasticsearchVersion'],
  StartAfterUpdate: 'any',
  StopBeforeUpdate: 'any',
  UseOnlineResharding: ['NumNodeGroups', 'NodeGroupConfiguration'],
};

/** Any other type acts on the keys that it declares. */
export function isAwsCloudType({ needsCloud, type }: Subject['plugin']): boolean {
  return needsCloud === true && type.startsWith('AWS::');
}

export function unfollowedPolicies({ updatePolicy }: PartialInputs): [string, readonly string[] | 'any'][] {
  return [...(isMap(updatePolicy) ? updatePolicy : [])].flatMap(([key, value]) => {
    const governed = value === false ? undefined : declared(UNFOLLOWED, key);
    return governed ? [[key, governed]] : [];
  });
}

/** CloudFormation creates such a group, and fails only when it comes to roll it. */
export function cannotRoll({ properties, updatePolicy }: PartialInputs): boolean {
  const isStuck = ifKnown(() => {
    const least = new Properties(updatePolicy)
      .section('AutoScalingRollingUpdate')
      .number('MinInstancesInService');
    return least !== undefined && least > 0 && least >= Number(new Properties(properties).get('MaxSize'));
  });
  return isStuck === true;
}

/** `changed` includes the properties that only may change: by the time that is known, others have. */
export function updateRefusal(
  { plugin, inputs }: EvaluatedResource,
  changed: readonly string[],
): string | undefined {
  if (!isAwsCloudType(plugin)) return undefined;
  for (const [key, governed] of unfollowedPolicies(inputs)) {
    const name = changed.find((one) => governed === 'any' || governed.includes(one));
    if (name !== undefined)
      return `its UpdatePolicy has ${key}, which Calor cannot follow for a change to "${name}". Remove the policy to make the change without it`;
  }
  const rolls = plugin.type === SCALING_GROUP && changed.some((name) => LAUNCH_PROPERTIES.includes(name));
  return rolls && cannotRoll(inputs)
    ? 'a rolling update needs MinInstancesInService to be less than MaxSize'
    : undefined;
}

/** The keys of a CreationPolicy without which a create would end too soon. */
export function unfollowedCreation(plugin: Subject['plugin'], { creationPolicy }: PartialInputs): string[] {
  if (!isMap(creationPolicy) || !(plugin.needsCloud || isNested(plugin))) return [];
  const keys = SIGNALLED_TYPES.includes(plugin.type) ? ['StartFleet'] : ['StartFleet', 'ResourceSignal'];
  return keys.filter((key) => creationPolicy.get(key));
}

/** A simulated stack makes any type, and takes every CreationPolicy as met. */
export function creationRefusal({ stack, plugin, inputs }: EvaluatedResource): string | undefined {
  if (stack.location.simulated) return undefined;
  if (plugin.needsCloud && isRetired(plugin.type))
    return `AWS has retired the type ${plugin.type}, so it can only be simulated`;
  const [key] = unfollowedCreation(plugin, inputs);
  return (
    key &&
    `its CreationPolicy has ${key}, which Calor cannot follow for its type. Remove the policy to make it without`
  );
}

/** Asked long before the delete, which could otherwise only fail halfway. */
export function deletionRefusal({ plugin, inputs }: EvaluatedResource): string | undefined {
  if (!isAwsCloudType(plugin)) return undefined;
  const properties = new Properties(inputs.properties);
  const policies = [inputs.deletionPolicy, inputs.updateReplacePolicy ?? inputs.deletionPolicy];
  if (policies.includes('Snapshot') && ifKnown(() => isMemcached(plugin.type, properties)))
    return 'its deletion policy is Snapshot, and Memcached has no snapshots';
  const option = ifKnown(() => deleteOptionOf(plugin.type, properties));
  const isKept = policies.every((policy) => typeof policy === 'string' && policy.startsWith('Retain'));
  return option && !option.remove && !isKept
    ? `Calor cannot pass "${option.property}" to its delete. Remove that, or set its deletion policy to Retain`
    : undefined;
}
