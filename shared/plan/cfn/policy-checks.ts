// The parts of a CreationPolicy or an UpdatePolicy that are not followed, or cannot be.
import { durationSeconds, SCALING_GROUP, SIGNALLED_TYPES } from '../../template/cfn/policies.ts';
import type { Diagnostics } from '../../template/diagnostics.ts';
import { positionIn } from '../../template/expression.ts';
import { isMap, type PartialValue } from '../../template/values.ts';
import type { PartialInputs, Subject } from '../inputs.ts';
import { REPLACING, ROLLING } from './policies.ts';

const LONGEST_PAUSE_SECONDS = 3600;

function keysOf(value: PartialValue | undefined): string[] {
  return isMap(value) ? [...value.keys()] : [];
}

export function checkCreationPolicy(
  { resource, plugin }: Subject,
  inputs: PartialInputs,
  found: Diagnostics,
): void {
  const { name, creationPolicy } = resource;
  for (const key of keysOf(inputs.creationPolicy)) {
    const followers =
      key === 'ResourceSignal' ? SIGNALLED_TYPES : key === 'StartFleet' ? [] : [SCALING_GROUP];
    if (followers.includes(plugin.type)) continue;
    found.warn(
      'no-effect',
      `${key} in the CreationPolicy of "${name}" has no effect on its type`,
      creationPolicy && positionIn(creationPolicy, [key]),
      followers.length > 0 ? `It applies to ${followers.join(', ')}` : 'Start the fleet yourself',
    );
  }
}

/** For cloud types. Any other acts on the keys that it declares. */
export function checkUpdatePolicy(
  { resource, plugin }: Subject,
  inputs: PartialInputs,
  found: Diagnostics,
): void {
  const { name, updatePolicy: written } = resource;
  if (!written || !plugin.needsCloud || !plugin.type.startsWith('AWS::')) return;
  const followed = plugin.type === SCALING_GROUP ? [ROLLING, REPLACING] : [];
  const rolling = isMap(inputs.updatePolicy) ? inputs.updatePolicy.get(ROLLING) : undefined;
  const ignored = [
    ...keysOf(inputs.updatePolicy).flatMap((key) => (followed.includes(key) ? [] : [[key]])),
    ...keysOf(rolling).flatMap((key) => (key === 'MinActiveInstancesPercent' ? [[ROLLING, key]] : [])),
  ];
  for (const path of ignored) {
    const message = `${path.join('.')} in the UpdatePolicy of "${name}" is not followed: updates go as if it were not there`;
    found.warn('ignored-update-policy', message, positionIn(written, path));
  }
  if (!isMap(rolling)) return;
  const refuse = (key: string, problem: string): void =>
    found.error('bad-policy', `Resource "${name}": ${key} ${problem}`, positionIn(written, [ROLLING, key]));
  const [pause, least] = [rolling.get('PauseTime'), rolling.get('MinInstancesInService')];
  if (typeof pause === 'string' && (durationSeconds(pause) ?? Infinity) > LONGEST_PAUSE_SECONDS)
    refuse('PauseTime', 'must be a duration such as PT5M, of at most an hour');
  const most = isMap(inputs.properties) ? inputs.properties.get('MaxSize') : undefined;
  // CloudFormation creates such a group, and fails only when it comes to roll it.
  if (typeof least === 'bigint' && least > 0 && typeof most === 'string' && least >= Number(most)) {
    const message = `Resource "${name}": a rolling update will fail, since MinInstancesInService is not less than MaxSize`;
    found.warn('bad-policy', message, positionIn(written, [ROLLING, 'MinInstancesInService']));
  }
}
