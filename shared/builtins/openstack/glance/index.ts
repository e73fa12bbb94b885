import type { OpenStackType } from '../rest/base-type.ts';
import { webImage } from './web-image.ts';

export const glanceTypes: readonly OpenStackType[] = [webImage];
