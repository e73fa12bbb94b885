import type { OpenStackType } from '../rest/base-type.ts';
import { container } from './container.ts';

export const swiftTypes: readonly OpenStackType[] = [container];
