import type { ResourcePlugin } from '../../../plugin.ts';
import { asGiven, configType, DEPLOYMENT_PROPERTIES } from '../deployments/config-type.ts';

export const structuredConfig: ResourcePlugin = configType(
  {
    type: 'OS::Heat::StructuredConfig',
    description: 'Holds a configuration as a map.',
    properties: { config: { type: 'map', description: 'The map.' }, ...DEPLOYMENT_PROPERTIES },
  },
  asGiven,
);
