// Turns a stack that was read from CloudFormation into what an adopt takes.
import { importState } from '../../../shared/builtins/aws/common/importing.ts';
import { checkHidden } from '../options.ts';
import { stacksIn } from '../tree.ts';
import type { SourceStack } from './source.ts';

function resourcesOf({ physicalIds, nested, claimable }: SourceStack, takeFrom: readonly string[]): object {
  const entry = (name: string, id: string): object => {
    const child = nested.get(name);
    // It keeps its name, since names and exports are often made from AWS::StackName.
    if (child) return { stack_name: child.name, resources: resourcesOf(child, takeFrom) };
    return { resource_id: id, ...(claimable?.has(name) && { resource_data: importState(takeFrom) }) };
  };
  return Object.fromEntries([...physicalIds].map(([name, id]) => [name, entry(name, id)]));
}

/** `hidden` has the values that CloudFormation does not give out. `takeFrom` has IDs of Calor stacks. */
export function adoptData(
  top: SourceStack,
  hidden: ReadonlyMap<string, string>,
  takeFrom: readonly string[] = [],
): object {
  checkHidden('CloudFormation', top, hidden);
  const files = new Map<string, string>();
  for (const { url, template } of stacksIn(top).flatMap(({ nested }) => [...nested.values()])) {
    if ((files.get(url) ?? template) !== template)
      throw new Error(
        `Two nested stacks were made from different versions of ${url}. Update the stack in CloudFormation first`,
      );
    files.set(url, template);
  }
  const environment = { parameters: new Map([...top.parameters, ...hidden]) };
  return {
    template: top.template,
    template_name: top.file,
    files,
    environment,
    resources: resourcesOf(top, takeFrom),
  };
}
