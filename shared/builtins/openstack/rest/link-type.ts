// A type that makes no item, but ties others together: an interface, an attachment, a route.
import { fromJs, type Json } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import type { OpenStack } from '../client/client.ts';
import { gone } from '../client/errors.ts';
import type { Service } from '../client/services.ts';
import { baseType, type OpenStackType, type TypeFacts } from './base-type.ts';
import { encode, encodeWith, plain } from './fields.ts';
import { hold, isHeld, letGo, linkKey } from './holders.ts';
import type { Data } from './items.ts';
import { action, once, type Job } from './job.ts';
import { makeOnce } from './marks.ts';
import { madeUpId } from './same-names.ts';

/** `L` is its properties as the API has them, with IDs for names. */
export interface LinkType<L> extends TypeFacts {
  readonly service: Service;
  readonly noun: string;
  /** Its physical ID. By default one is made up. */
  readonly id?: (link: L) => string;
  /** What says which link it is. By default all of it. */
  key?(link: L): Json;
  /** Adds what only the cloud knows. */
  complete?(link: L, cloud: OpenStack): Promise<L>;
  isThere(link: L, cloud: OpenStack): Promise<boolean>;
  add(link: L, job: Job): Promise<unknown>;
  /** Returns once the link works. */
  ready?(link: L, job: Job): Promise<void>;
  /** Returns once the link is gone. It may be repeated, and may find it gone already. */
  remove(link: L, job: Job): Promise<unknown>;
  /** Whether an update adds the new link before it removes the old one. */
  addsFirst?(before: L, after: L): boolean;
}

export function linkType<L>(facts: LinkType<L>): OpenStackType {
  const { properties, noun } = facts;
  const keyOf = (link: L): string => linkKey(noun, facts.key?.(link) ?? (link as Json));

  async function wantedLink(job: Job): Promise<L> {
    if (job.notes['link'] !== undefined) return job.notes['link'] as L;
    const members = Object.entries(await encode(job.cloud, properties, job.wanted));
    const given = Object.fromEntries(members.sort(([a], [b]) => a.localeCompare(b))) as L;
    const link = (await facts.complete?.(given, job.cloud)) ?? given;
    job.notes['link'] = link as Json;
    return link;
  }

  async function keep(job: Job, link: L, isAlone: boolean): Promise<void> {
    await hold(job, keyOf(link), isAlone);
    job.state['link'] = link as Json;
    job.id ||= facts.id?.(link) ?? job.context.token;
  }

  async function add(job: Job, link: L): Promise<void> {
    await once(job, 'added', async () => {
      const isThere = async (): Promise<true | undefined> =>
        (await facts.isThere(link, job.cloud)) || undefined;
      const isShared = (await isHeld(job, keyOf(link))) && (await isThere());
      if (!isShared) await makeOnce(job, isThere, async () => (await facts.add(link, job), true));
      await keep(job, link, !isShared);
    });
    await facts.ready?.(link, job);
  }

  async function release(job: Job, link: L | undefined): Promise<void> {
    if (link === undefined) return;
    await once(job, 'released', async () => {
      await letGo(job, keyOf(link));
      if (!(await isHeld(job, keyOf(link)))) await facts.remove(link, job);
    });
  }

  async function update(job: Job): Promise<void> {
    const before = (job.notes['before'] ??= job.state['link']) as L | undefined;
    const link = await wantedLink(job);
    if (JSON.stringify(before) === JSON.stringify(link)) return;
    const addsFirst =
      before !== undefined && keyOf(before) !== keyOf(link) && facts.addsFirst?.(before, link);
    if (!addsFirst) await release(job, before);
    await add(job, link);
    if (addsFirst) await release(job, before);
  }

  async function read(job: Job): Promise<L> {
    const link = (job.state['link'] as L | undefined) ?? (await wantedLink(job));
    if (!(await facts.isThere(link, job.cloud))) throw gone(noun, job.id);
    return link;
  }

  const { id } = facts;
  const mayMove = id !== undefined && Object.values(properties).some((field) => field.update === 'in-place');
  return {
    ...baseType(facts.service, facts),
    create: action(properties, async (job) => add(job, await wantedLink(job))),
    update: action(properties, update, true),
    delete: action(properties, (job) => release(job, job.state['link'] as L | undefined)),
    read: action(properties, read),
    adopt: action(properties, async (job) => keep(job, await read(job), false)),
    attribute: ({ state }) => fromJs(stored<{ link: Data }>(state).link),
    simulate(context) {
      const link = encodeWith(properties, plain(properties, context.properties.values), (_kind, name) =>
        madeUpId(name),
      );
      return {
        physicalId: id?.(link as L) ?? context.token,
        state: { link: link as Json },
        attributes: { show: fromJs(link) },
      };
    },
    // An update cannot change the physical ID.
    ...(mayMove && {
      foresee: undefined,
      referenceId: ({ state, physicalId = null }) => {
        const { link } = stored<{ link: L }>(state);
        return link === undefined ? physicalId : id(link);
      },
    }),
  };
}
