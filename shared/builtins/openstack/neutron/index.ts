import type { OpenStackType } from '../rest/base-type.ts';
import {
  floatingIp,
  floatingIpAssociation,
  novaFloatingIp,
  novaFloatingIpAssociation,
} from './floating-ips.ts';
import { addressScope, net, providerNet, subnet, subnetPool } from './networks.ts';
import { qosPolicy, qosRules, rbacPolicy } from './policies.ts';
import { port } from './ports.ts';
import { extraRoute, router, routerGateway, routerInterface } from './routers.ts';
import { securityGroup, securityGroupRule } from './security-groups.ts';
import { trunk } from './trunks.ts';

export const neutronTypes: readonly OpenStackType[] = [
  net,
  providerNet,
  subnet,
  subnetPool,
  addressScope,
  port,
  trunk,
  router,
  routerInterface,
  routerGateway,
  extraRoute,
  floatingIp,
  floatingIpAssociation,
  novaFloatingIp,
  novaFloatingIpAssociation,
  securityGroup,
  securityGroupRule,
  qosPolicy,
  ...qosRules,
  rbacPolicy,
];
