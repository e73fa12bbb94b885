// Turns a stack that was read from CloudFormation into what an adopt takes.
import { importState } from '../../shared/builtins/aws/common/importing.ts';
import { stacksIn, type SourceStack } from './import-source.ts';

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
  const missing = top.hidden.filter((name) => !hidden.has(name));
  if (missing.length > 0)
    throw new Error(
      `CloudFormation hides some parameters. Pass the values that it has: ${missing.map((name) => `-P ${name}=...`).join(' ')}`,
    );
  const stray = [...hidden.keys()].find((name) => !top.hidden.includes(name));
  if (stray !== undefined)
    throw new Error(`${stray} is not a hidden parameter of ${top.name}, and an import changes nothing`);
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
