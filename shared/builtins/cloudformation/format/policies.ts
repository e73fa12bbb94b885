// What CreationPolicy and UpdatePolicy apply to.

export const INSTANCE = 'AWS::EC2::Instance';
export const SCALING_GROUP = 'AWS::AutoScaling::AutoScalingGroup';
export const WAIT_CONDITION = 'AWS::CloudFormation::WaitCondition';

/** The types that wait for the signals that a CreationPolicy asks for. */
export const SIGNALLED_TYPES: readonly string[] = [INSTANCE, SCALING_GROUP, WAIT_CONDITION];

/** The properties of an Auto Scaling group whose change calls for new instances. */
export const LAUNCH_PROPERTIES: readonly string[] = [
  'LaunchConfigurationName',
  'LaunchTemplate',
  'MixedInstancesPolicy',
  'PlacementGroup',
  'VPCZoneIdentifier',
];

/** Reads an ISO 8601 duration of the form PT#H#M#S. */
export function durationSeconds(text: string): number | undefined {
  const [whole, hours = 0, minutes = 0, seconds = 0] =
    /^PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/.exec(text) ?? [];
  return whole === undefined ? undefined : (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
}
