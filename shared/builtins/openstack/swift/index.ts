import type { OpenStackType } from '../rest/base-type.ts';
import { container } from './container.ts';
import { swiftSignal, swiftSignalHandle } from './signals.ts';

export const swiftTypes: readonly OpenStackType[] = [container, swiftSignalHandle, swiftSignal];
