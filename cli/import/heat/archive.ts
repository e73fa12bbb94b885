// Turns a stack that was read from Heat into what an adopt takes.
import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import type { Setup } from '../../../shared/check/submission.ts';
import { Exact, fromJs, type ValueMap } from '../../../shared/values/values.ts';
import { resourcesIn } from './checks.ts';
import type { Heat } from './client.ts';
import { TEMPLATE, type Layout } from './layout.ts';
import { propertyReader } from './servers.ts';
import { CONCURRENT_CALLS, type SourceResource, type SourceStack } from './source.ts';
import { stateOf } from './states.ts';

/** To this type, a state with no holder says that the container is the stack's own. */
const CONTAINER = 'OS::Swift::Container';

export async function archiveOf(heat: Heat, setup: Setup, top: SourceStack, layout: Layout): Promise<object> {
  const { plugins } = setup;
  const managed = new Set(resourcesIn(top).map(({ physicalId }) => physicalId));

  async function entriesOf(stack: SourceStack): Promise<ValueMap> {
    const propertyOf = propertyReader(setup, stack);
    const entry = async (resource: SourceResource): Promise<[string, object]> => {
      const { name, physicalId, implementation } = resource;
      const [child, plugin] = [stack.nested.get(name), plugins.resources.get(implementation)];
      // A link goes with its last holder, so an import that was undone must not count as another.
      const isOnCloud = plugin && plugins.cloudOf(plugin) === 'openstack';
      const holder = isOnCloud && implementation !== CONTAINER ? `${stack.reply.id}/${name}` : undefined;
      const state = { holder, ...(await stateOf({ heat, stack, resource, propertyOf, managed })) };
      if (!child) return [name, { resource_id: physicalId || randomUUID(), resource_data: state }];
      // A group goes by its members' names and order. Their definitions come from its own properties.
      const template = {
        resources: new Map(child.resources.map((one) => [one.name, fromJs({ type: one.type })])),
      };
      // It keeps its name, since other names are often made from OS::stack_name.
      const own = { stack_name: child.reply.stack_name, template, resources: await entriesOf(child) };
      return [name, { ...own, resource_data: state }];
    };
    const entries = await pMap(stack.resources, entry, { concurrency: CONCURRENT_CALLS });
    return new Map(entries.map(([name, one]) => [name, fromJs(one)]));
  }

  return {
    template: new Exact(layout.template),
    template_name: TEMPLATE,
    environment: new Exact(layout.environment),
    files: layout.files,
    relative_files: true,
    tags: top.reply.tags,
    resources: await entriesOf(top),
  };
}
