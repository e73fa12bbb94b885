// What a VPC reaches without the internet. EC2 lets a rule name a group only in the same VPC or a peered one.
import type { VpcPeeringConnection } from '@aws-sdk/client-ec2';
import { given, where } from '../../aws/direct/ec2/job.ts';
import { tagsFromList } from '../../aws/common/tags.ts';
import { OWNER_TAG, type Task } from '../common/task.ts';
import { routingOf } from './routing.ts';
import { subnetsOf } from './sites.ts';

/** Connections belong to a pair of subnets, not to one resource. */
export const ROUTERS = 'routers';

export interface Peers {
  /** The VPC itself, and all that are peered with it. */
  readonly vpcIds: readonly string[];
  /** Those of them that are Calor's, and are the VPC itself or share a router with it. */
  readonly routed: readonly string[];
  /** The addresses of them all. */
  readonly ranges: readonly string[];
}

export function endsOf({ RequesterVpcInfo, AccepterVpcInfo }: VpcPeeringConnection): string[] {
  return [given(RequesterVpcInfo?.VpcId), given(AccepterVpcInfo?.VpcId)];
}

export const isRouters = ({ Tags }: VpcPeeringConnection): boolean =>
  tagsFromList(Tags)[OWNER_TAG] === ROUTERS;

async function rangesOf({ ec2 }: Task, vpcId: string): Promise<string[]> {
  const [vpc] = (await ec2.describeVpcs(where({ 'vpc-id': vpcId }))).Vpcs ?? [];
  return (vpc?.CidrBlockAssociationSet ?? [])
    .filter(({ CidrBlockState }) => CidrBlockState?.State === 'associated')
    .map(({ CidrBlock }) => given(CidrBlock));
}

/** A connection that its router no longer calls for does not count, so that rules can go before it does. */
export async function peersOf(task: Task, vpcId: string): Promise<Peers> {
  const { context, ec2 } = task;
  const subnets = await subnetsOf(context).list();
  const own = subnets.find((subnet) => subnet.vpcId === vpcId);
  const joined = own ? [own.id, ...(await routingOf(context, own.id)).peers] : [];
  const routed = subnets.filter(({ id }) => joined.includes(id)).map((subnet) => subnet.vpcId);
  const { VpcPeeringConnections = [] } = await ec2.describeVpcPeeringConnections(
    where({ 'status-code': 'active' }),
  );
  const others = VpcPeeringConnections.filter(
    (one) => one.Status?.Code === 'active' && endsOf(one).includes(vpcId),
  )
    .filter((one) => !isRouters(one) || endsOf(one).every((end) => routed.includes(end)))
    .flatMap(({ RequesterVpcInfo, AccepterVpcInfo }) => [given(RequesterVpcInfo), given(AccepterVpcInfo)])
    .filter(({ VpcId, Region = context.aws.region }) => VpcId !== vpcId && Region === context.aws.region);
  const vpcIds = [...new Set([vpcId, ...others.map(({ VpcId }) => given(VpcId))])].sort();
  const ranges = [
    ...(own ? [own.cidr] : await rangesOf(task, vpcId)),
    ...others.flatMap(({ CidrBlock }) => CidrBlock ?? []),
  ];
  return { vpcIds, routed: vpcIds.filter((id) => routed.includes(id)), ranges: ranges.sort() };
}
