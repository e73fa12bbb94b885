import type { OpenStackType } from '../rest/base-type.ts';
import { recordSet, zone } from './zones.ts';

export const designateTypes: readonly OpenStackType[] = [zone, recordSet];
