import type { ResourcePlugin } from '../../../plugin.ts';
import { asGiven, configType, DEPLOYMENT_PROPERTIES } from '../deployments/config-type.ts';

export const softwareConfig: ResourcePlugin = configType(
  {
    type: 'OS::Heat::SoftwareConfig',
    description: 'Holds a script or other configuration text.',
    properties: { config: { type: 'string', description: 'The text.' }, ...DEPLOYMENT_PROPERTIES },
  },
  asGiven,
);
