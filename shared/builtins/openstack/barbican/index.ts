import type { OpenStackType } from '../rest/base-type.ts';
import { containers } from './containers.ts';
import { secret } from './secret.ts';

export const barbicanTypes: readonly OpenStackType[] = [secret, ...containers];
