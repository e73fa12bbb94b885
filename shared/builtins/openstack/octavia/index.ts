import type { OpenStackType } from '../rest/base-type.ts';
import { listener, loadBalancer } from './balancers.ts';
import { l7Policy, l7Rule } from './l7.ts';
import { healthMonitor, pool, poolMember } from './pools.ts';

export const octaviaTypes: readonly OpenStackType[] = [
  loadBalancer,
  listener,
  pool,
  poolMember,
  healthMonitor,
  l7Policy,
  l7Rule,
].flat();
