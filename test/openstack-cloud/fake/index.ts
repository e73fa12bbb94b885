import { cinder } from './cinder.ts';
import { FakeCloud } from './cloud.ts';
import { glance } from './glance.ts';
import { keystone } from './keystone.ts';
import { neutron } from './neutron.ts';
import { nova } from './nova.ts';
import { octavia } from './octavia.ts';
import { swift } from './swift.ts';

const SERVICES = [keystone, glance, neutron, nova, cinder, swift, octavia];

export function fakeCloud(now?: () => number) {
  const fake = new FakeCloud(now);
  for (const service of SERVICES) service(fake);
  return fake;
}
