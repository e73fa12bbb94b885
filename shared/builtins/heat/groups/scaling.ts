// What a scaling policy and its group agree on.
import { LIMITS, type Json, type Properties } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';

export const SCALING_GROUP = 'OS::Heat::AutoScalingGroup';
export const PERCENT = 'percent_change_in_capacity';
export const ADJUSTMENT_TYPES = ['change_in_capacity', 'exact_capacity', PERCENT];

/** The state of a scaling group. A scaling policy keeps only `scaledAt`. */
export type ScalingState = {
  /** How many members the group is meant to have. */
  readonly size: number;
  /** The `desired_capacity` last applied. Only a change to it overrides what signals have done since. */
  readonly desired: number | null;
  /** When the size last changed, which starts the cooldown. */
  readonly scaledAt: number;
  /** The members that the last stage left out, in the order that they had. */
  readonly left?: string[];
};

export function withinLimits(group: Properties, size: number): number {
  return Math.max(
    group.number('min_size') ?? 0,
    Math.min(group.number('max_size') ?? size, size, LIMITS.resourcesInStack),
  );
}

function wantedSize(size: number, adjustment: Properties): number {
  const type = adjustment.string('adjustment_type');
  const amount = adjustment.number('scaling_adjustment') ?? 0;
  if (type === 'exact_capacity') return Math.trunc(amount);
  if (type !== PERCENT) return size + Math.trunc(amount);
  // A part of one member counts as one; anything larger is rounded towards zero.
  const change = Math.abs((size * amount) / 100);
  const whole = change < 1 ? Math.ceil(change) : Math.floor(change);
  return size + Math.sign(amount) * Math.max(whole, adjustment.number('min_adjustment_step') ?? 0);
}

/** Why a resource with this `cooldown` property and state may not scale yet. */
export function coolingDown(
  { properties, state }: { readonly properties: Properties; readonly state: Json | undefined },
  now: number,
): string | undefined {
  const { scaledAt = -Infinity } = stored<ScalingState>(state);
  // Signals are not always dealt with in the order of their arrival.
  const left = Math.min(0, scaledAt - now) / 1000 + (properties.number('cooldown') ?? 0);
  return left > 0 ? `cooling down for another ${Math.ceil(left)} s` : undefined;
}

/** What an adjustment does to a group: `size` is absent if it does nothing. */
export function adjust(
  group: { readonly properties: Properties; readonly state: Json | undefined },
  adjustment: Properties,
  now: number,
): { readonly reason: string; readonly size?: number } {
  const cooling = coolingDown(group, now);
  if (cooling) return { reason: `Not scaling: the group is ${cooling}` };
  const { size: current = 0 } = stored<ScalingState>(group.state);
  const size = withinLimits(group.properties, wantedSize(current, adjustment));
  if (size === current) return { reason: `Not scaling: the size stays ${size}` };
  return { reason: `Scaling from ${current} to ${size}`, size };
}
