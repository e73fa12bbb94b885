/** Parents come before their nested stacks. */
export function stacksIn<Stack extends { readonly nested: ReadonlyMap<string, Stack> }>(
  stack: Stack,
): Stack[] {
  return [stack, ...[...stack.nested.values()].flatMap((child) => stacksIn(child))];
}
