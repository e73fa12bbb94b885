import type { ResourceContext, ResourcePlugin } from '../../../plugin.ts';
import { waitConditionType } from '../../common/waiting/condition.ts';
import { WAIT_CONDITION } from '../format/policies.ts';

const withHandle = waitConditionType({
  type: WAIT_CONDITION,
  handle: 'Handle',
  timeout: 'Timeout',
  timeoutType: 'integer',
  count: 'Count',
  data: 'Data',
});

/** The engine then does the waiting, and the properties are not used. */
function hasPolicy({ stack, name }: Pick<ResourceContext, 'stack' | 'name'>): boolean {
  return stack.hasResource(name) && stack.resourceDefinition(name).creationPolicy !== undefined;
}

const wait: ResourcePlugin['create'] = (context) =>
  hasPolicy(context) || !context.properties.has('Handle') ? { done: true } : withHandle.create(context);

export const cfnWaitCondition: ResourcePlugin = {
  ...withHandle,
  properties: Object.fromEntries(
    Object.entries(withHandle.properties).map(([name, schema]) => [name, { ...schema, required: false }]),
  ),
  validate(context) {
    const missing = hasPolicy(context)
      ? []
      : ['Handle', 'Timeout'].filter((key) => !context.properties.has(key));
    for (const key of missing)
      context.error(`the property "${key}" is required unless it has a CreationPolicy`);
  },
  create: wait,
  update: wait,
};
