// An account on moto for OpenStack templates, and what its security groups would let through.
import { expect } from 'vitest';
import { clientsFrom, inventory, prepareAccount } from '../../scripts/openstack/account.js';
import { holds } from '../../shared/builtins/openstack-on-aws/common/ranges.ts';
import { withTable } from '../openstack/templates.ts';
import type { useMoto } from './aws-types/harness.ts';

export const INTERNET = '203.0.113.7';

export async function accountOn(moto: ReturnType<typeof useMoto>) {
  const aws = clientsFrom(moto.client);
  const { ec2 } = aws;
  const made = await prepareAccount(aws);
  const { SubnetId, ImageId } = made;
  const table = {
    aws_flavors: { small: 't3.small', large: 't3.large', 'm1.small': 't3.small' },
    aws_images: { linux: ImageId, 'debian-12': ImageId },
    aws_networks: { private: SubnetId, public: 'external' },
  };
  let before = await inventory(aws);
  const groups = async () => (await ec2.describeSecurityGroups({})).SecurityGroups;
  const interfaceOf = async (id: string) =>
    (await ec2.describeNetworkInterfaces({ NetworkInterfaceIds: [id] })).NetworkInterfaces[0];

  async function arePeered(...vpcIds: string[]) {
    const { VpcPeeringConnections } = await ec2.describeVpcPeeringConnections({});
    return (
      new Set(vpcIds).size === 1 ||
      VpcPeeringConnections.some(
        ({ Status, RequesterVpcInfo: a, AccepterVpcInfo: b }) =>
          Status.Code === 'active' && vpcIds.includes(a.VpcId) && vpcIds.includes(b.VpcId),
      )
    );
  }

  /** Whether the groups of interface `id` have a rule for `other`: an interface, a group or an address. */
  async function allows(side: string, id: string, other: string, port: number, protocol = 'tcp') {
    const own = (await interfaceOf(id)).Groups.map(({ GroupId }) => GroupId);
    const far = other.startsWith('eni-') ? await interfaceOf(other) : undefined;
    const farGroups = far?.Groups.map(({ GroupId }) => GroupId) ?? [other];
    const address = other.startsWith('sg-') ? INTERNET : (far?.PrivateIpAddress ?? other);
    return (await groups())
      .filter(({ GroupId }) => own.includes(GroupId))
      .flatMap((group) => group[side])
      .filter(
        ({ IpProtocol: kind, FromPort, ToPort }) =>
          kind === '-1' || (kind === protocol && FromPort <= port && port <= ToPort),
      )
      .some(
        ({ IpRanges = [], UserIdGroupPairs = [] }) =>
          IpRanges.some(({ CidrIp }) => holds(CidrIp, address)) ||
          UserIdGroupPairs.some(({ GroupId }) => farGroups.includes(GroupId)),
      );
  }

  return {
    ...aws,
    ...made,
    table,
    groups,
    interfaceOf,
    given: (files?) => withTable(table, files),
    admits: (id: string, from: string, port: number, protocol?: string) =>
      allows('IpPermissions', id, from, port, protocol),
    sends: (id: string, to: string, port: number) => allows('IpPermissionsEgress', id, to, port),
    /** What is there now is the account's own. */
    remember: async () => void (before = await inventory(aws)),
    leftovers: async () => (await inventory(aws)).filter((item) => !before.includes(item)),
    /** moto lets a rule name any group. EC2 takes only one in the same VPC or a peered one. */
    async expectNoStaleRules() {
      const vpcs = (await ec2.describeVpcs({})).Vpcs.map(({ VpcId }) => VpcId);
      const all = (await groups()).filter(({ VpcId }) => vpcs.includes(VpcId));
      for (const { VpcId, GroupName, IpPermissions, IpPermissionsEgress } of all) {
        for (const { GroupId } of [...IpPermissions, ...IpPermissionsEgress].flatMap(
          (one) => one.UserIdGroupPairs ?? [],
        )) {
          const named = all.find((one) => one.GroupId === GroupId);
          expect(named && (await arePeered(VpcId, named.VpcId)), `${GroupName} names ${GroupId}`).toBe(true);
        }
      }
    },
    userData: async (InstanceId: string) =>
      Buffer.from(
        (await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' })).UserData.Value,
        'base64',
      ),
  };
}
