import type { ResourcePlugin } from '../../../plugin.ts';

export const none: ResourcePlugin = {
  type: 'OS::Heat::None',
  description:
    'Does nothing. It stands in for any type: every property is accepted and every attribute is null.',
  properties: {},
  acceptsAnyProperty: true,
  isInert: true,
  attributes: {},
  updatePolicy: 'any',
  hasAttribute: () => true,
  create: () => ({ done: true }),
};
