import { isArray } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { kind } from '../rest/kinds.ts';
import { among, integer, listOf, mapOf, NAME, text, within } from '../rest/schema.ts';

export const serverGroup = itemType({
  type: 'OS::Nova::ServerGroup',
  description:
    'Keeps servers on different hosts, or on one. A server joins it with the scheduler hint "group".',
  kind: kind('compute', 'server_group', '/os-server-groups'),
  mark: ['name'],
  properties: {
    name: { ...NAME, update: 'replace' },
    policies: listOf(
      'Its one policy.',
      text('The policy.', among('anti-affinity', 'affinity', 'soft-anti-affinity', 'soft-affinity')),
      {
        default: ['anti-affinity'],
        constraints: [{ kind: 'length', min: 1n, max: 1n }],
      },
    ),
    rules: mapOf('Its rules.', {
      max_server_per_host: integer('For anti-affinity: how many may share a host.', within(1)),
    }),
  },
  async body({ policies, ...members }, { cloud }) {
    const isNewer = await cloud.supports('compute', '2.64');
    return isNewer && isArray(policies) ? { ...members, policy: policies[0] } : { ...members, policies };
  },
});
