import type { TypeCatalog } from '../../plugin.ts';
import { aodhTypes } from './aodh/index.ts';
import { barbicanTypes } from './barbican/index.ts';
import { cinderTypes } from './cinder/index.ts';
import { designateTypes } from './designate/index.ts';
import { glanceTypes } from './glance/index.ts';
import { keystoneTypes } from './keystone/index.ts';
import { neutronTypes } from './neutron/index.ts';
import { novaTypes } from './nova/index.ts';
import { octaviaTypes } from './octavia/index.ts';
import type { OpenStackType } from './rest/base-type.ts';
import { swiftTypes } from './swift/index.ts';

export const TYPES: ReadonlyMap<string, OpenStackType> = new Map(
  [
    ...novaTypes,
    ...neutronTypes,
    ...cinderTypes,
    ...swiftTypes,
    ...octaviaTypes,
    ...glanceTypes,
    ...keystoneTypes,
    ...designateTypes,
    ...aodhTypes,
    ...barbicanTypes,
  ].map((one) => [one.type, one]),
);

/** A catalog, so that a user's plugin can claim any of these names. */
export const openStackTypes: TypeCatalog = { keys: () => TYPES.keys(), get: (type) => TYPES.get(type) };
