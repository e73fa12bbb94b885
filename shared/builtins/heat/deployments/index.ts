import type { ResourceType } from '../../../plugin.ts';
import { softwareComponent } from './component.ts';
import { softwareDeployment, structuredDeployment } from './deployment.ts';
import { deploymentGroups } from './group.ts';

export const deploymentResources: ResourceType[] = [
  softwareComponent,
  softwareDeployment,
  structuredDeployment,
  ...deploymentGroups,
];
