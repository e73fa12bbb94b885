import { aodh } from './aodh.ts';
import { barbican } from './barbican.ts';
import { cinder } from './cinder.ts';
import { FakeCloud } from './cloud.ts';
import { designate } from './designate.ts';
import { flavors } from './flavors.ts';
import { glance } from './glance.ts';
import { identities } from './identities.ts';
import { keystone } from './keystone.ts';
import { neutron } from './neutron.ts';
import { nova } from './nova.ts';
import { octavia } from './octavia.ts';
import { swift } from './swift.ts';

const SERVICES = [
  keystone,
  glance,
  neutron,
  flavors,
  nova,
  cinder,
  swift,
  octavia,
  identities,
  designate,
  aodh,
  barbican,
];

export function fakeCloud(now?: () => number) {
  const fake = new FakeCloud(now);
  for (const service of SERVICES) service(fake);
  return fake;
}
