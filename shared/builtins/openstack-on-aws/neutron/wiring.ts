// Gives a subnet's VPC the routes and peering connections that its routers call for.
import type { Route, VpcPeeringConnection } from '@aws-sdk/client-ec2';
import { given, NotYet, where } from '../../aws/direct/ec2/job.ts';
import { ignoring } from '../../aws/common/errors.ts';
import { tagList } from '../../aws/common/tags.ts';
import { OWNER_TAG, settle, tagsFor, type Task } from '../common/task.ts';
import { settleVpcs } from './group-rules.ts';
import { settleAddresses } from './interfaces.ts';
import { endsOf, isRouters, ROUTERS } from './peers.ts';
import { routingOf, type Routing } from './routing.ts';
import { ANYWHERE } from './rules.ts';
import { subnetsOf, type Subnet } from './sites.ts';

const LIVING = ['initiating-request', 'pending-acceptance', 'provisioning', 'active'];

type Target = Pick<Route, 'GatewayId' | 'VpcPeeringConnectionId'>;

async function addRoute(
  { ec2 }: Task,
  { routeTableId: RouteTableId }: Subnet,
  cidr: string,
  target: Target,
): Promise<void> {
  const { RouteTables = [] } = await ec2.describeRouteTables(where({ 'route-table-id': RouteTableId }));
  if (RouteTables[0]?.Routes?.some((route) => route.DestinationCidrBlock === cidr)) return;
  await ignoring(
    ec2.createRoute({ RouteTableId, DestinationCidrBlock: cidr, ...target }),
    'RouteAlreadyExists',
  );
}

async function removeRoutes(
  { ec2 }: Task,
  vpcId: string,
  isDoomed: (route: Route) => boolean,
): Promise<void> {
  const { RouteTables = [] } = await ec2.describeRouteTables(where({ 'vpc-id': vpcId }));
  for (const { RouteTableId, Routes = [] } of RouteTables)
    for (const { DestinationCidrBlock } of Routes.filter(isDoomed))
      await ignoring(ec2.deleteRoute({ RouteTableId, DestinationCidrBlock }), /NotFound$/);
}

async function connectionsOf({ ec2 }: Task, vpcId: string): Promise<VpcPeeringConnection[]> {
  const { VpcPeeringConnections = [] } = await ec2.describeVpcPeeringConnections(
    where({ [`tag:${OWNER_TAG}`]: ROUTERS }),
  );
  return VpcPeeringConnections.filter(
    (one) => isRouters(one) && LIVING.includes(one.Status?.Code ?? '') && endsOf(one).includes(vpcId),
  );
}

async function connect(
  task: Task,
  own: Subnet,
  peer: Subnet,
  found: VpcPeeringConnection | undefined,
): Promise<void> {
  const { ec2 } = task;
  const request = {
    VpcId: own.vpcId,
    PeerVpcId: peer.vpcId,
    TagSpecifications: [
      { ResourceType: 'vpc-peering-connection' as const, Tags: tagList(tagsFor(task, ROUTERS)) },
    ],
  };
  let connection = found ?? given((await ec2.createVpcPeeringConnection(request)).VpcPeeringConnection);
  const { VpcPeeringConnectionId } = connection;
  if (connection.Status?.Code === 'pending-acceptance')
    connection = given(
      (await ec2.acceptVpcPeeringConnection({ VpcPeeringConnectionId })).VpcPeeringConnection,
    );
  if (connection.Status?.Code !== 'active') throw new NotYet(`Waiting for the connection to ${peer.cidr}`);
  await addRoute(task, own, peer.cidr, { VpcPeeringConnectionId });
  await addRoute(task, peer, own.cidr, { VpcPeeringConnectionId });
}

async function apply(task: Task, own: Subnet, { hasExit, peers, elders }: Routing): Promise<void> {
  const known = await Promise.all([...new Set(peers)].map((id) => subnetsOf(task.context).get(id)));
  const reachable = known.filter((peer) => peer !== undefined);
  const connections = await connectionsOf(task, own.vpcId);
  for (const connection of connections) {
    if (reachable.some(({ vpcId }) => endsOf(connection).includes(vpcId))) continue;
    const { VpcPeeringConnectionId } = connection;
    // Once the connection is gone, nothing tells which rules were for its other end.
    await settleVpcs(task, endsOf(connection));
    for (const vpcId of endsOf(connection))
      await removeRoutes(task, vpcId, (route) => route.VpcPeeringConnectionId === VpcPeeringConnectionId);
    await ignoring(
      task.ec2.deleteVpcPeeringConnection({ VpcPeeringConnectionId }),
      /NotFound$/,
      'InvalidStateTransition',
    );
  }
  const earlier = reachable.filter(({ id }) => elders.includes(id));
  for (const peer of earlier)
    await connect(
      task,
      own,
      peer,
      connections.find((one) => endsOf(one).includes(peer.vpcId)),
    );
  if (earlier.length > 0)
    await settleVpcs(
      task,
      [own, ...earlier].map(({ vpcId }) => vpcId),
    );
  if (hasExit) await addRoute(task, own, ANYWHERE, { GatewayId: own.gatewayId });
  else await removeRoutes(task, own.vpcId, (route) => route.GatewayId === own.gatewayId);
  await settleAddresses(task, own.id);
}

export async function wire(task: Task, subnetId: string): Promise<void> {
  const own = await subnetsOf(task.context).get(subnetId);
  if (own && !task.simulated)
    await settle(
      () => routingOf(task.context, subnetId),
      (routing) => apply(task, own, routing),
    );
}
