import type { ResourcePlugin } from '../../../plugin.ts';
import { yamlText } from '../config/yaml-text.ts';
import { configType } from '../deployments/config-type.ts';

export const cloudConfig: ResourcePlugin = configType(
  {
    type: 'OS::Heat::CloudConfig',
    description: 'Writes a map as a cloud-config document for cloud-init.',
    properties: { cloud_config: { type: 'map', description: 'The settings.' } },
  },
  ({ properties, marks }) => ({
    config: `#cloud-config\n${yamlText(properties.get('cloud_config') ?? null)}`,
    marks: marks && true,
  }),
);
