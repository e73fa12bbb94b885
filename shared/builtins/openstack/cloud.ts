// OpenStack as a cloud.
import type { CloudPlugin } from '../../plugin.ts';
import type { OpenStack } from './client/client.ts';
import { reviewNames } from './names.ts';
import { reviewQuotas } from './quotas.ts';
import { ID_LOOKUP, idLookup, madeUpId } from './rest/same-names.ts';

export const openStackCloud: CloudPlugin<OpenStack> = {
  name: 'openstack',
  alternative: 'To make them on AWS, pass -e openstack-on-aws --cloud aws',
  connect: async (options) => (await import('./sign-in/connect.ts')).connectToOpenStack(options),
  async review(review, cloud) {
    await Promise.all([reviewNames(review, cloud), reviewQuotas(review, cloud)]);
  },
  lookups: { [ID_LOOKUP]: idLookup },
  makeUp: ({ name }) => ({ value: madeUpId(name) }),
};
