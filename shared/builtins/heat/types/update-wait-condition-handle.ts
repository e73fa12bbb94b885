import type { ResourcePlugin } from '../../../plugin.ts';
import { cfnWaitConditionHandle } from '../../cloudformation/types/wait-condition-handle.ts';
import { UPDATE_HANDLE } from '../../common/waiting/signals.ts';

export const updateWaitConditionHandle: ResourcePlugin = {
  ...cfnWaitConditionHandle,
  type: UPDATE_HANDLE,
  description:
    'A CloudFormation wait condition handle that every update replaces, with a new URL and no signals.',
  replaces: () => true,
};
