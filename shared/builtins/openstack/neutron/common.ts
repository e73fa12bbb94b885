// What Neutron's types share.
import type { Json } from '../../../plugin.ts';
import { segment } from '../client/client.ts';
import { attribute } from '../rest/attributes.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { isArray } from '../rest/fields.ts';
import { itemType, type ItemType } from '../rest/item-type.ts';
import { pathOf, type Data, type Item } from '../rest/items.ts';
import { changed, type Job } from '../rest/job.ts';
import { QOS_POLICY } from '../rest/kinds.ts';
import { IN_PLACE, listOf, mapOf, reference, text } from '../rest/schema.ts';

export const TAGS = listOf('Its tags.', text('A tag.'), IN_PLACE);
export const VALUE_SPECS = mapOf(
  "More members for the request, as Neutron's extensions take them.",
  undefined,
  IN_PLACE,
  { isSpread: true },
);
export const QOS = reference(QOS_POLICY, 'Its QoS policy.', IN_PLACE, { field: 'qos_policy_id' });
export const ZONE_HINTS = listOf('The availability zones that it should be in.', text('A zone.'));

export const ITS_NAME = attribute('string', 'Its name.');
export const IS_ENABLED = attribute('boolean', 'Whether it is switched on.');

/** Whether a create or an update has to apply a property that the item's own request does not. */
export function isDue(job: Job, name: string): boolean {
  return job.previous ? changed(job, name) : job.wanted[name] !== undefined;
}

export function textsIn(data: Json | undefined): string[] {
  return (isArray(data) ? data : [data]).filter((one) => typeof one === 'string');
}

/** Neutron takes tags in a request of their own. The mark goes in the description. */
export function neutronItem(facts: Omit<ItemType, 'mark'> & Partial<Pick<ItemType, 'mark'>>): OpenStackType {
  return itemType({
    mark: 'description',
    ...facts,
    async body({ tags: _tags, ...members }, job) {
      return (await facts.body?.(members, job)) ?? members;
    },
    async finish(job, item) {
      const body = { tags: job.wanted['tags'] ?? [] };
      if (isDue(job, 'tags'))
        await job.cloud.call('network', 'PUT', `${pathOf(facts.kind, item.id)}/tags`, { body });
      await facts.finish?.(job, item);
    },
  });
}

/** Has exactly the agents that a property lists serve a network or a router. */
export function scheduleOn(
  property: string,
  agents: 'dhcp' | 'l3',
  noun: 'network' | 'router',
): (job: Job, item: Item) => Promise<void> {
  return async (job, { id }) => {
    if (!isDue(job, property)) return;
    const { cloud } = job;
    const wanted = textsIn(job.wanted[property]);
    const present = (await cloud.list<Item>('network', `/${noun}s/${id}/${agents}-agents`, 'agents')).map(
      (one) => one.id,
    );
    const path = (agent: string): string => `/agents/${segment(agent)}/${agents}-${noun}s`;
    for (const agent of present)
      if (!wanted.includes(agent)) await cloud.delete('network', `${path(agent)}/${id}`);
    const body: Data = { [`${noun}_id`]: id };
    for (const agent of wanted)
      if (!present.includes(agent)) await cloud.call('network', 'POST', path(agent), { body });
  };
}
