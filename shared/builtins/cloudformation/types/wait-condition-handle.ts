import type { ResourcePlugin } from '../../../plugin.ts';
import { CFN, CFN_HANDLE, recordSignal, signalBody, signalMetadata } from '../../common/waiting/signals.ts';

export const cfnWaitConditionHandle: ResourcePlugin = {
  type: CFN_HANDLE,
  description: 'Receives the signals for a wait condition. Its reference is the URL to send them to.',
  properties: {},
  attributes: {},
  create: () => ({ done: true }),
  referenceId: ({ signalUrl }) => signalUrl ?? null,
  metadata: (context) => signalMetadata(context, CFN),
  signal(context, payload) {
    if (payload === null) return { reason: 'No signal details provided' };
    const body = signalBody(payload);
    const missing = [CFN.status, CFN.id].filter((key) => !body.has(key));
    if (missing.length > 0) throw new Error(`The signal has no ${missing.join(' and no ')}`);
    return recordSignal(context, body);
  },
};
