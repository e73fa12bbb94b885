// The UpdatePolicy keys that CloudFormation defines.
import type { PropertySchema, PropertySchemas } from '../../../plugin.ts';

const flag: PropertySchema = { type: 'boolean' };
const count: PropertySchema = { type: 'integer' };
const text: PropertySchema = { type: 'string' };
const openMap: PropertySchema = { type: 'map' };

function section(schema: PropertySchemas): PropertySchema {
  return { type: 'map', schema };
}

export const UPDATE_POLICIES: Readonly<Record<string, PropertySchemas>> = {
  'AWS::AppStream::Fleet': { StopBeforeUpdate: flag, StartAfterUpdate: flag },
  'AWS::AutoScaling::AutoScalingGroup': {
    AutoScalingInstanceRefresh: openMap,
    AutoScalingReplacingUpdate: section({ WillReplace: flag }),
    AutoScalingRollingUpdate: section({
      MaxBatchSize: count,
      MinActiveInstancesPercent: count,
      MinInstancesInService: count,
      MinSuccessfulInstancesPercent: count,
      PauseTime: text,
      SuspendProcesses: { type: 'list', items: text },
      WaitOnResourceSignals: flag,
    }),
    AutoScalingScheduledAction: section({ IgnoreUnmodifiedGroupSizeProperties: flag }),
  },
  'AWS::ElastiCache::ReplicationGroup': { UseOnlineResharding: flag },
  'AWS::Elasticsearch::Domain': { EnableVersionUpgrade: flag },
  'AWS::Lambda::Alias': {
    CodeDeployLambdaAliasUpdate: section({
      AfterAllowTrafficHook: text,
      ApplicationName: { ...text, required: true },
      BeforeAllowTrafficHook: text,
      DeploymentGroupName: { ...text, required: true },
    }),
  },
  'AWS::OpenSearchService::Domain': { EnableVersionUpgrade: flag },
};
