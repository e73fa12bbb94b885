import type { OpenStackType } from '../rest/base-type.ts';
import { volumeAttachment } from './attachment.ts';
import { volume } from './volume.ts';

export const cinderTypes: readonly OpenStackType[] = [volume, volumeAttachment];
