// What Octavia's types share. A load balancer takes one change at a time, and refuses the others meanwhile.
import { hasStatus } from '../client/errors.ts';
import { isSet, type Check, type OpenStackType } from '../rest/base-type.ts';
import { itemType, type ItemType } from '../rest/item-type.ts';
import { show, type Data } from '../rest/items.ts';
import type { Job } from '../rest/job.ts';
import { LOAD_BALANCER } from '../rest/kinds.ts';
import type { Lifecycle } from '../rest/lifecycle.ts';
import { generatedName } from '../rest/marks.ts';
import { OWNER } from '../rest/schema.ts';

/** Long enough for the members of a group to share one reading. */
const STATUS_SECONDS = 10;

const LIFECYCLE: Lifecycle = {
  field: 'provisioning_status',
  busy: /^PENDING_/,
  failed: /^ERROR$/,
  fault: () =>
    "Octavia could not apply it. The reason is only in Octavia's logs, which the cloud's operator has",
};

export const PROJECT_ID = { ...OWNER, field: 'project_id' };

/** One of them, or both. */
export function eitherOf(...names: string[]): Check {
  return (context) => {
    if (!names.some((name) => isSet(context.properties, name)))
      context.error(`It needs ${names.join(' or ')}`);
  };
}

/** Octavia refuses in the same words whether a load balancer is busy, which passes, or broken, which does not. */
async function refuseIfBroken(error: unknown, { cloud }: Job): Promise<void> {
  const [, id] = (hasStatus(error, 409) && /Load Balancer (\S+) is immutable/i.exec(error.message)) || [];
  if (id === undefined) return;
  const balancer = await cloud.remember(`status of ${id}`, STATUS_SECONDS, () =>
    show(cloud, LOAD_BALANCER, id),
  );
  if (balancer?.[LIFECYCLE.field] === 'ERROR')
    throw new Error(
      `The load balancer ${id} is in the status ERROR, so Octavia changes none of its parts. Have the cloud's ` +
        `operator fail it over, or delete it with all its parts: openstack loadbalancer delete --cascade ${id}`,
    );
}

/** For a `body`, where Octavia has a name that the type does not: that then serves as the mark. */
export function withMadeName(members: Data, job: Job): Data {
  return job.previous ? members : { ...members, name: generatedName(job) };
}

/** The type under both its names. `type` is their last part. */
export function octaviaItem(facts: Omit<ItemType, 'mark'>): OpenStackType[] {
  return ['OS::Octavia', 'OS::Neutron::LBaaS'].map((prefix) =>
    itemType({
      mark: 'tags',
      lifecycle: LIFECYCLE,
      onError: refuseIfBroken,
      ...facts,
      type: `${prefix}::${facts.type}`,
    }),
  );
}
