import type { Json } from '../../../plugin.ts';
import { segment, type OpenStack } from '../client/client.ts';
import { attribute, LIVE } from '../rest/attributes.ts';
import { isSet } from '../rest/base-type.ts';
import { asTexts, holds } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { idOf, pathOf, type Data } from '../rest/items.ts';
import { changed, type Job } from '../rest/job.ts';
import { FLAVOR, PROJECT } from '../rest/kinds.ts';
import {
  flag,
  IN_PLACE,
  integer,
  listOf,
  mapOf,
  NAME,
  number,
  reference,
  REQUIRED,
  text,
} from '../rest/schema.ts';

interface Properties {
  readonly is_public?: boolean;
  readonly tenants?: readonly string[];
  readonly extra_specs?: Data;
}

const IS_PUBLIC = 'os-flavor-access:is_public';
const specsPath = (id: string): string => `${pathOf(FLAVOR, id)}/os-extra_specs`;

async function specsOf(cloud: OpenStack, id: string): Promise<Data> {
  return (await cloud.call<{ extra_specs: Data }>('compute', 'GET', specsPath(id))).extra_specs;
}

async function setSpecs({ cloud, id, wanted, previous }: Job<Properties>): Promise<void> {
  const specs = asTexts(wanted.extra_specs);
  for (const key of Object.keys(previous?.extra_specs ?? {}))
    if (!Object.hasOwn(specs, key)) await cloud.delete('compute', `${specsPath(id)}/${segment(key)}`);
  if (wanted.extra_specs)
    await cloud.call('compute', 'POST', specsPath(id), { body: { extra_specs: specs } });
}

async function projectsOf({ cloud, id }: Job<Properties>): Promise<string[]> {
  const path = `${pathOf(FLAVOR, id)}/os-flavor-access`;
  return (await cloud.list<{ tenant_id: string }>('compute', path, 'flavor_access')).map(
    (one) => one.tenant_id,
  );
}

async function wantedProjects({ cloud, wanted }: Job<Properties>): Promise<string[]> {
  const names = wanted.tenants ?? [(await cloud.identity()).project.id];
  return [...new Set(await Promise.all(names.map((name) => idOf(cloud, PROJECT, name))))];
}

async function setProjects(job: Job<Properties>): Promise<void> {
  if (job.wanted.is_public !== false || (job.previous && !changed(job, 'tenants'))) return;
  const [present, wanted] = await Promise.all([projectsOf(job), wantedProjects(job)]);
  const act = (verb: string, tenant: string) =>
    job.cloud.call('compute', 'POST', `${pathOf(FLAVOR, job.id)}/action`, { body: { [verb]: { tenant } } });
  for (const project of wanted) if (!present.includes(project)) await act('addTenantAccess', project);
  for (const project of present) if (!wanted.includes(project)) await act('removeTenantAccess', project);
}

export const flavor = itemType<Properties>({
  type: 'OS::Nova::Flavor',
  description: 'A size of server. It needs an administrator.',
  // Private ones are listed only on request.
  kind: { ...FLAVOR, listPath: '/flavors/detail?is_public=None' },
  mark: ['name'],
  properties: {
    name: { ...NAME, update: 'replace' },
    flavorid: text('Its ID. By default a new one.', { field: 'id' }),
    ram: integer('Its memory, in MB.', REQUIRED),
    vcpus: integer('How many CPUs it has.', REQUIRED),
    disk: integer("Its root disk, in GB. With 0, that is the image's size.", { default: 0n }),
    swap: integer('Its swap space, in MB.', { default: 0n }),
    ephemeral: integer('Its second disk, in GB.', { default: 0n, field: 'OS-FLV-EXT-DATA:ephemeral' }),
    rxtx_factor: number('Its share of bandwidth.', { default: 1 }),
    is_public: flag('Whether all projects can use it.', { default: true, field: IS_PUBLIC }),
    tenants: listOf(
      'The projects that can use a private one. By default this one.',
      reference(PROJECT, 'A project.'),
      IN_PLACE,
      { field: false },
    ),
    extra_specs: mapOf('Its extra specs.', undefined, IN_PLACE, { field: false }),
  },
  attributes: {
    is_public: attribute('boolean', 'Whether all projects can use it.', { field: IS_PUBLIC }),
    extra_specs: attribute('map', 'Its extra specs.', LIVE, {
      of: ({ id }, cloud) => cloud && specsOf(cloud, id),
    }),
  },
  checks: [
    (context) => {
      if (isSet(context.properties, 'tenants') && context.properties.boolean('is_public') !== false)
        context.warn('no-effect', 'tenants has no effect without is_public: false', 'tenants');
    },
  ],
  fixedName: (properties) => properties.string('flavorid') || properties.string('name'),
  async finish(job) {
    await setSpecs(job);
    await setProjects(job);
  },
  async inspect(job) {
    const { cloud, id, wanted, drift } = job;
    const specs = wanted.extra_specs && (await specsOf(cloud, id));
    const own = Object.entries(specs ?? {}).filter(([key]) => Object.hasOwn(wanted.extra_specs ?? {}, key));
    if (specs && !holds(specs as Json, asTexts(wanted.extra_specs)))
      drift['extra_specs'] = Object.fromEntries(own);
    const projects = wanted.tenants && wanted.is_public === false && (await projectsOf(job));
    if (projects && !holds(projects, await wantedProjects(job))) drift['tenants'] = projects;
  },
});
