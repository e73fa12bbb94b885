import type { OpenStackType } from '../rest/base-type.ts';

export const swiftTypes: readonly OpenStackType[] = [];
