import type { Json } from '../../../plugin.ts';
import { attribute } from '../rest/attributes.ts';
import { holds } from '../rest/fields.ts';
import { pathOf, type Item } from '../rest/items.ts';
import { changed, type Job } from '../rest/job.ts';
import { kind, PORT } from '../rest/kinds.ts';
import { encodeFor } from '../rest/known-ids.ts';
import {
  among,
  DESCRIPTION,
  flag,
  IN_PLACE,
  integer,
  listOf,
  NAME,
  reference,
  REQUIRED,
  text,
  within,
} from '../rest/schema.ts';
import { neutronItem } from './common.ts';

const TRUNK = kind('network', 'trunk', '/trunks');

const SUB_PORTS = listOf(
  'The ports that it carries.',
  {
    port: reference(PORT, 'The port.', REQUIRED, { field: 'port_id' }),
    segmentation_type: text('How its traffic is told apart.', REQUIRED, among('vlan')),
    segmentation_id: integer('Its VLAN.', REQUIRED, within(1, 4094)),
  },
  IN_PLACE,
);

/** Removes first, since a port or a VLAN may be in both lists. */
async function applySubPorts(job: Job, trunk: Item): Promise<void> {
  if (!changed(job, 'sub_ports')) return;
  const wanted = ((await encodeFor(job, { sub_ports: SUB_PORTS }, job.wanted))['sub_ports'] ??
    []) as readonly Json[];
  const present = trunk['sub_ports'] as readonly Json[];
  const changes = {
    remove_subports: present.filter((one) => !wanted.some((other) => holds(one, other))),
    add_subports: wanted.filter((other) => !present.some((one) => holds(one, other))),
  };
  for (const [verb, ports] of Object.entries(changes))
    if (ports.length > 0)
      await job.cloud.call('network', 'PUT', `${pathOf(TRUNK, trunk.id)}/${verb}`, {
        body: { sub_ports: ports },
      });
}

export const trunk = neutronItem({
  type: 'OS::Neutron::Trunk',
  description: 'Carries several ports over one, as VLANs.',
  kind: TRUNK,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    port: reference(PORT, 'Its parent port.', REQUIRED, { field: 'port_id' }),
    sub_ports: SUB_PORTS,
    admin_state_up: flag('Whether its ports can be changed.', IN_PLACE, { cleared: true }),
  },
  attributes: { port_id: attribute('string', 'The ID of its parent port.') },
  fixedName: (properties) => properties.string('port'),
  body: (members, { previous }) => (previous ? { ...members, sub_ports: undefined } : members),
  finish: applySubPorts,
});
