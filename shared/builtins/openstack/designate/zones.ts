// DNS zones and their record sets.
import { attribute, LIVE } from '../rest/attributes.ts';
import { isSet } from '../rest/base-type.ts';
import { itemType } from '../rest/item-type.ts';
import { existing } from '../rest/items.ts';
import { kind, ZONE } from '../rest/kinds.ts';
import type { Lifecycle } from '../rest/lifecycle.ts';
import {
  among,
  DESCRIPTION,
  IN_PLACE,
  integer,
  listOf,
  reference,
  REQUIRED,
  text,
  upTo,
  within,
} from '../rest/schema.ts';

const LIFECYCLE: Lifecycle = {
  field: 'status',
  busy: /^PENDING$/,
  failed: /^ERROR$/,
  fault: () => 'Designate could not bring its name servers up to date',
};

const ABOUT = { ...DESCRIPTION, ...upTo(160), cleared: null };
const SECONDS = within(0, 2 ** 31 - 1);

export const zone = itemType({
  type: 'OS::Designate::Zone',
  description: 'A DNS zone.',
  kind: ZONE,
  mark: 'description',
  lifecycle: LIFECYCLE,
  updateMethod: 'PATCH',
  properties: {
    name: text('Its name, with the final dot.', REQUIRED, upTo(255)),
    description: ABOUT,
    type: text(
      'Whether its records are kept here, or copied from other servers.',
      among('PRIMARY', 'SECONDARY'),
      { default: 'PRIMARY' },
    ),
    email: text('For a primary zone: who looks after it.', IN_PLACE, { cleared: undefined }),
    ttl: integer('For a primary zone: how long its records may be cached, in seconds.', IN_PLACE, SECONDS, {
      cleared: 3600,
    }),
    primaries: listOf(
      'For a secondary zone: the servers that it is copied from.',
      text('An address.'),
      IN_PLACE,
      { field: 'masters', formerly: ['masters'] },
    ),
  },
  attributes: { serial: attribute('integer', 'Its serial number.', LIVE) },
  checks: [
    (context) => {
      if (context.properties.string('name')?.endsWith('.') === false)
        context.error("A zone's name must end in a dot", 'name');
    },
    (context) => {
      const isSecondary = context.properties.string('type') === 'SECONDARY';
      const needed = isSecondary ? 'primaries' : 'email';
      if (!isSet(context.properties, needed))
        context.error(`A ${isSecondary ? 'secondary' : 'primary'} zone needs ${needed}`);
    },
  ],
  fixedName: (properties) => properties.string('name')?.toLowerCase(),
  // Each type of zone refuses the other's members.
  body: (members, { wanted }) =>
    wanted['type'] === 'SECONDARY'
      ? { ...members, email: undefined, ttl: undefined }
      : { ...members, masters: undefined },
  inspect({ wanted, drift }) {
    for (const name of wanted['type'] === 'SECONDARY' ? ['email', 'ttl'] : ['primaries']) delete drift[name];
  },
  madeUp: () => ({ serial: 1 }),
});

export const recordSet = itemType({
  type: 'OS::Designate::RecordSet',
  description: 'The DNS records of one name and type.',
  kind: kind('dns', 'recordset', '', { noun: 'record set', one: undefined }),
  under: { property: 'zone', path: (id) => `${ZONE.path}/${id}/recordsets` },
  mark: 'description',
  lifecycle: LIFECYCLE,
  longestName: 63,
  properties: {
    zone: reference(ZONE, 'Its zone.', REQUIRED, { field: false }),
    name: text("Its name. Without a final dot, the zone's name follows it.", upTo(255)),
    description: ABOUT,
    type: text(
      'The type of its records.',
      REQUIRED,
      among(
        'A',
        'AAAA',
        'CAA',
        'CERT',
        'CNAME',
        'MX',
        'NAPTR',
        'NS',
        'PTR',
        'SOA',
        'SPF',
        'SRV',
        'SSHFP',
        'TXT',
      ),
    ),
    records: listOf('Its records.', text("A record's data."), IN_PLACE),
    ttl: integer("How long they may be cached, in seconds. By default as the zone's.", IN_PLACE, SECONDS, {
      cleared: null,
    }),
  },
  fixedName(properties) {
    const name = properties.string('name')?.toLowerCase();
    return name && `${properties.string('type')} ${name} in ${properties.string('zone')}`;
  },
  async body(members, { cloud, state, previous }) {
    if (previous) return members;
    const name = members['name'] as string;
    const suffix = name.endsWith('.')
      ? ''
      : `.${(await existing<{ name: string }>(cloud, ZONE, state['parent'] as string)).name}`;
    return { records: [], ...members, name: name + suffix };
  },
});
