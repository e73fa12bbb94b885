import type { ResourcePlugin } from '../../../plugin.ts';
import { configType, DEPLOYMENT_PROPERTIES } from '../deployments/config-type.ts';

export const softwareConfig: ResourcePlugin = configType(
  {
    type: 'OS::Heat::SoftwareConfig',
    description: 'Holds a script or other configuration text.',
    properties: { config: { type: 'string', description: 'The text.' }, ...DEPLOYMENT_PROPERTIES },
  },
  ({ properties }) => properties.get('config') ?? null,
);
