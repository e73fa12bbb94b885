import type { OpenStackType } from '../rest/base-type.ts';
import { flavor } from './flavors.ts';
import { keyPair } from './key-pairs.ts';
import { serverGroup } from './server-groups.ts';
import { server } from './server.ts';

export const novaTypes: readonly OpenStackType[] = [server, keyPair, serverGroup, flavor];
