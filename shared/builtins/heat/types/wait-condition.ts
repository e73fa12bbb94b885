import type { ResourcePlugin } from '../../../plugin.ts';
import { waitConditionType } from '../../common/waiting/condition.ts';

export const waitCondition: ResourcePlugin = waitConditionType({
  type: 'OS::Heat::WaitCondition',
  handle: 'handle',
  timeout: 'timeout',
  timeoutType: 'number',
  count: 'count',
  data: 'data',
});
