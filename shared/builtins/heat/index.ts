import type { ResourceType } from '../../plugin.ts';
import { deploymentResources } from './deployments/index.ts';
import { autoScalingGroup } from './types/auto-scaling-group.ts';
import { cloudConfig } from './types/cloud-config.ts';
import { delay } from './types/delay.ts';
import { multipartMime } from './types/multipart-mime.ts';
import { none } from './types/none.ts';
import { randomString } from './types/random-string.ts';
import { resourceChain } from './types/resource-chain.ts';
import { resourceGroup } from './types/resource-group.ts';
import { scalingPolicy } from './types/scaling-policy.ts';
import { softwareConfig } from './types/software-config.ts';
import { stack } from './types/stack.ts';
import { structuredConfig } from './types/structured-config.ts';
import { testResource } from './types/test-resource.ts';
import { updateWaitConditionHandle } from './types/update-wait-condition-handle.ts';
import { value } from './types/value.ts';
import { waitConditionHandle } from './types/wait-condition-handle.ts';
import { waitCondition } from './types/wait-condition.ts';

export const heatResources: ResourceType[] = [
  autoScalingGroup,
  cloudConfig,
  delay,
  multipartMime,
  none,
  randomString,
  resourceChain,
  resourceGroup,
  scalingPolicy,
  softwareConfig,
  stack,
  structuredConfig,
  testResource,
  updateWaitConditionHandle,
  value,
  waitCondition,
  waitConditionHandle,
  ...deploymentResources,
];
