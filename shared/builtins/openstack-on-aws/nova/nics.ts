// A server's interfaces: the ports that it is given, and those that it makes.
import type { Instance } from '@aws-sdk/client-ec2';
import { gone } from '../../aws/common/errors.ts';
import { given, NotYet } from '../../aws/direct/ec2/job.ts';
import { addressAt, idFrom } from '../../aws/direct/ec2/made-up.ts';
import { stored } from '../../common/types/actions.ts';
import { hexDigest } from '../../common/types/digest.ts';
import { mapped } from '../common/lookup.ts';
import { defaultNetwork } from '../common/table.ts';
import type { Task } from '../common/task.ts';
import { associate, dissociate } from '../floating/association.ts';
import {
  applyPort,
  factsOf,
  portFaults,
  removePort,
  settlePort,
  type PortRequest,
} from '../neutron/interfaces.ts';
import { describeInterface, portWithId, type MadePort } from '../neutron/port-records.ts';
import { settingsOf } from '../neutron/ports.ts';
import { siteFor } from '../neutron/sites.ts';
import type { ServerTask } from './instances.ts';
import { PLACE, type NetworkChoice, type ServerProperties } from './schema.ts';
import { serverName } from './user-data.ts';

export type Nic = Pick<MadePort, 'site' | 'made' | 'networkNames'> & { readonly owner?: string };

/** An entry of `networks`, which keeps its port and floating IP when others come and go. */
type Entry = {
  readonly key: string;
  readonly owner: string;
  /** The port that it is given. */
  readonly port?: string;
};

function choicesOf({ networks = [] }: Partial<ServerProperties>): readonly NetworkChoice[] {
  return networks.length > 0 ? networks : [{}];
}

function keysOf(choices: readonly NetworkChoice[]): string[] {
  const places = choices.map((choice) => JSON.stringify(PLACE.map((name) => choice[name])));
  return places.map(
    (place, index) => `${place} ${places.slice(0, index).filter((one) => one === place).length}`,
  );
}

/** All that it may have. Until its networks have changed, they are numbered. */
function knownEntries({ context, id, wanted, previous }: ServerTask): readonly Entry[] {
  // Every server has a flavor, so this tells an update.
  const choices = choicesOf(previous.flavor === undefined ? wanted : previous);
  return (
    stored<{ networks: Entry[] }>(context.state).networks ??
    keysOf(choices).map((key, index) => ({ key, owner: `${id}-${index}`, port: choices[index]?.port }))
  );
}

function wantedEntries(task: ServerTask): (Entry & { readonly choice: NetworkChoice })[] {
  const [known, choices] = [knownEntries(task), choicesOf(task.wanted)];
  return keysOf(choices).map((key, index) => {
    const choice = given(choices[index]);
    const owner = known.find((one) => one.key === key)?.owner ?? `${task.id}-${hexDigest(key, 8)}`;
    return { key, owner, port: choice.port, choice };
  });
}

function keep({ found, id }: Task, entries: readonly Entry[]): void {
  found.state = { id, networks: entries.map(({ key, owner, port }) => ({ key, owner, port })) };
}

export async function givenPort(task: Task, name: string): Promise<Nic> {
  const id = mapped(task.context, 'port', name);
  const port = await portWithId(task.context, id);
  if (port?.made) return { ...port, made: port.made };
  const real = task.simulated ? undefined : await describeInterface(task, id);
  if (!real && !task.simulated) throw gone('interface', id);
  const site = await siteFor(task, { subnet: real?.SubnetId ?? idFrom('subnet', id) });
  return {
    site,
    networkNames: [site.id],
    made: real ? factsOf(real) : { id, mac: '02:00:00:00:00:00', addresses: [addressAt(undefined, id)] },
  };
}

function requestFor({ context, wanted }: ServerTask, choice: NetworkChoice): PortRequest {
  const { subnet, fixed_ip: address, network } = choice;
  return {
    name: serverName(context),
    network:
      network ??
      (subnet === undefined ? defaultNetwork(context.stack.environment.parameterDefaults) : undefined),
    fixed: [{ subnet, address }],
    groups: wanted.security_groups?.length ? wanted.security_groups : undefined,
    ...settingsOf(choice.port_extra_properties),
  };
}

async function detach(task: Task, port: string): Promise<void> {
  const { Attachment } = (await describeInterface(task, mapped(task.context, 'port', port))) ?? {};
  if (!Attachment?.AttachmentId || Attachment.InstanceId !== task.context.physicalId) return;
  if (Attachment.Status === 'attached')
    await task.ec2.detachNetworkInterface({ AttachmentId: Attachment.AttachmentId });
}

/** Takes away the interfaces that are no longer listed, and gives those that are. */
export async function applyNics(task: ServerTask): Promise<Nic[]> {
  const [known, wanted] = [knownEntries(task), wantedEntries(task)];
  const surplus = known.filter(({ key }) => !wanted.some((one) => one.key === key));
  const all = [...wanted, ...surplus];
  // Each is saved before it is made, so that a delete finds it.
  const saved = stored<{ networks: Entry[] }>(task.context.state).networks;
  const keys = (entries: readonly Entry[]): string => entries.map(({ key }) => key).join();
  if (saved ? all.length > saved.length : keys(wanted) !== keys(known)) {
    keep(task, all);
    throw new NotYet(undefined, 0);
  }
  for (const { owner, port } of surplus) {
    await dissociate(task, owner);
    if (port === undefined) await removePort(task, owner);
    else if (!task.simulated) await detach(task, port);
  }
  if (surplus.length > 0) keep(task, wanted);
  const nics: Nic[] = [];
  for (const { owner, port, choice } of wanted)
    nics.push(
      await (port === undefined ? applyPort(task, owner, requestFor(task, choice)) : givenPort(task, port)),
    );
  return nics;
}

export async function attachNics({ ec2 }: Task, instance: Instance, nics: readonly Nic[]): Promise<void> {
  const { InstanceId, NetworkInterfaces: attached = [] } = instance;
  const taken = new Set(attached.map(({ Attachment }) => Attachment?.DeviceIndex));
  for (const { made } of nics) {
    if (attached.some(({ NetworkInterfaceId }) => NetworkInterfaceId === made.id)) continue;
    let DeviceIndex = 1;
    while (taken.has(DeviceIndex)) DeviceIndex++;
    await ec2.attachNetworkInterface({ InstanceId, NetworkInterfaceId: made.id, DeviceIndex });
    taken.add(DeviceIndex);
  }
}

export async function applyAddresses(task: ServerTask, nics: readonly Nic[]): Promise<void> {
  const entries = wantedEntries(task).map(({ owner, choice: { floating_ip: floating } }) => ({
    owner,
    allocationId: floating && mapped(task.context, 'floatingIp', floating),
  }));
  for (const { owner, allocationId } of entries) await dissociate(task, owner, allocationId);
  for (const [index, { owner, allocationId }] of entries.entries()) {
    const nic = given(nics[index]);
    if (allocationId) await associate(task, { owner, allocationId, portId: nic.made.id });
    // Only now that it is attached can it be given an address to reach out from.
    else if (nic.owner !== undefined && index === 0) await settlePort(task, nic.owner);
  }
}

export const nicOwners = (task: ServerTask): string[] => knownEntries(task).map(({ owner }) => owner);

/** Of the ports that it made. One that it is given is checked as a resource of its own. */
export async function nicFaults(task: ServerTask): Promise<string[]> {
  const faults = wantedEntries(task).map(({ owner, choice }) =>
    portFaults(task, owner, requestFor(task, choice)),
  );
  return (await Promise.all(faults)).flat();
}
