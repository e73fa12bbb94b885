// calor-engine/aws
export { Calor } from './calor.ts';
export type { CalorProps, OpenStackProps, ProjectProps } from './props.ts';
