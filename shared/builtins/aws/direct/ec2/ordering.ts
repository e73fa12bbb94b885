// The ordering that no reference shows: a VPC has no way out, and no public addresses, until its gateway is
// attached, and the gateway cannot be detached while it has them.
import { Diagnostics, type StackDefinition } from '../../../../plugin.ts';

const ATTACHMENT = 'AWS::EC2::VPCGatewayAttachment';
const NEEDS_GATEWAY = /^AWS::EC2::(?:Route|EIP|EIPAssociation|NatGateway|Instance)$/;

/** Whether the template itself puts it after something that would wait for it. */
function comesLate(stack: StackDefinition, attachment: string): boolean {
  const earlier = new Set([attachment]);
  for (const name of earlier) {
    if (!stack.hasResource(name)) continue;
    const { type, dependsOn, properties, metadata } = stack.resourceDefinition(name);
    if (NEEDS_GATEWAY.test(type)) return true;
    for (const other of dependsOn) earlier.add(other.name);
    for (const part of [properties, metadata])
      for (const { resource } of part ? stack.references(part, new Diagnostics()) : []) earlier.add(resource);
  }
  return false;
}

export function afterGateways({ stack }: { readonly stack: StackDefinition }): string[] {
  return stack
    .allResourceNames()
    .filter((name) => stack.resourceDefinition(name).type === ATTACHMENT && !comesLate(stack, name));
}
