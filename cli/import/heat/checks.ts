// What a stack in Heat must be for Calor to carry it over.
import type { Plugins } from '../../../shared/definition/plugins.ts';
import { isTemplateName } from '../../../shared/template/files.ts';
import { someOf } from '../../../shared/values/text.ts';
import { EVERY_LEVEL, type StackApi } from '../../common/api.ts';
import { pathOf } from '../../common/replies.ts';
import { stacksIn } from '../tree.ts';
import type { SourceResource, SourceStack } from './source.ts';

const AT_REST = /^(?:CREATE|UPDATE|ROLLBACK|CHECK|RESUME|ADOPT|SNAPSHOT|RESTORE)_COMPLETE$/;

export function resourcesIn(top: SourceStack): SourceResource[] {
  return stacksIn(top).flatMap(({ resources }) => resources);
}

/** Only then are its resources what its template says. */
export function checkAtRest({ reply, resources }: SourceStack): void {
  const { stack_name: name, stack_status: status } = reply;
  if (!AT_REST.test(status))
    throw new Error(`The stack ${name} is ${status} in Heat. It must be complete, and not suspended`);
  const unwell = resources.find((resource) => !AT_REST.test(resource.status));
  if (unwell) throw new Error(`${unwell.path} is ${unwell.status} in Heat. Update the stack there first`);
}

export function checkImportable(top: SourceStack, plugins: Plugins): void {
  for (const stack of stacksIn(top)) {
    checkAtRest(stack);
    const lost = stack.resources.find(({ name, isNested }) => isNested && !stack.nested.has(name));
    if (lost) throw new Error(`The stack of ${lost.path} is in another region or project, or is gone`);
  }
  // Heat makes AWS's types on OpenStack, and Calor on AWS.
  const lacking = resourcesIn(top).filter(({ implementation }) => {
    const plugin = plugins.resources.get(implementation);
    return plugin ? plugins.cloudOf(plugin) === 'aws' : !isTemplateName(implementation);
  });
  const types = [...new Set(lacking.map(({ implementation }) => implementation))];
  if (types.length > 0)
    throw new Error(
      `Calor has no ${someOf(types)} on OpenStack, so it cannot take ${someOf(lacking.map(({ path }) => path))}`,
    );
}

/** The paths of Heat's resources that Calor's stack does not have, under the same ID. */
export async function untaken(top: SourceStack, stack: StackApi): Promise<string[]> {
  const own = new Map((await stack.resources(EVERY_LEVEL, true)).map((one) => [pathOf(one), one]));
  const isTaken = ({ path, physicalId }: SourceResource): boolean => {
    const found = own.get(path);
    // A nested stack has a new ID.
    const isNested = found?.links.some(({ rel }) => rel === 'nested');
    return found !== undefined && (isNested || !physicalId || found.physical_resource_id === physicalId);
  };
  return resourcesIn(top).flatMap((resource) => (isTaken(resource) ? [] : resource.path));
}
