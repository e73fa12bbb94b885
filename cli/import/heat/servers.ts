// What Heat did for a server beside making it, which Calor must be able to undo.
import type { OpenStack } from '../../../shared/builtins/openstack/client/client.ts';
import type { Setup } from '../../../shared/check/submission.ts';
import type { StackDefinition } from '../../../shared/definition/stack-definition.ts';
import { Diagnostics } from '../../../shared/values/diagnostics.ts';
import { jsonText } from '../../../shared/values/text.ts';
import { isList, isMap, MASK, type PartialValue } from '../../../shared/values/values.ts';
import { definitionOf } from '../definition.ts';
import { mapAt, type SourceResource, type SourceStack } from './source.ts';

export const SERVER = 'OS::Nova::Server';

/** A property's value, as far as Heat's parameters and physical IDs tell it. */
export type PropertyReader = (resource: string, property: string) => PartialValue | undefined;

export function propertyReader(setup: Setup, { reply, template, resources }: SourceStack): PropertyReader {
  let definition: StackDefinition | undefined;
  return (resource, property) => {
    definition ??= definitionOf(
      setup,
      {
        name: reply.stack_name,
        source: { file: reply.stack_name, text: jsonText(template), legacy: true },
        parameters: new Map([...mapAt(reply.raw, 'parameters')].filter(([, value]) => value !== MASK)),
        references: new Map(resources.flatMap((one) => (one.isNested ? [] : [[one.name, one.physicalId]]))),
      },
      new Diagnostics(true),
    );
    const [stack, { properties }] = [definition, definition.resourceDefinition(resource)];
    const own = properties?.kind === 'map' ? properties.entries.get(property) : properties;
    const value = own && new Diagnostics().attempt(() => stack.evaluate(own).value);
    return own !== properties ? value : isMap(value) ? value.get(property) : undefined;
  };
}

/** `managed` has the physical IDs of the whole tree. */
export async function serverState(
  cloud: OpenStack,
  { name, physicalId }: SourceResource,
  networks: PartialValue | undefined,
  managed: ReadonlySet<string>,
): Promise<object> {
  const named = (key: string): (PartialValue | undefined)[] =>
    (isList(networks) ? networks : []).map((entry) => (isMap(entry) ? entry.get(key) : undefined));
  const attached = await cloud.list<{ id: string; name: string }>('network', '/ports', 'ports', {
    device_id: physicalId,
  });
  // Heat does not say which ports it made, but it names them after the resource.
  const own = attached.filter(
    (port) =>
      port.name.startsWith(`${name}-port-`) &&
      /^(?:\d+|None)$/.test(port.name.slice(`${name}-port-`.length)) &&
      !managed.has(port.id) &&
      !named('port').some((given) => given === port.id || given === port.name),
  );
  const floating: { floating: string; port_id: string }[] = [];
  for (const { id: port_id } of named('floating_ip').some(Boolean) ? attached : []) {
    const found = await cloud.list<{ id: string }>('network', '/floatingips', 'floatingips', { port_id });
    for (const { id } of found)
      if (named('floating_ip').includes(id)) floating.push({ floating: id, port_id });
  }
  return { ports: own.map(({ id }) => id), ...(floating.length > 0 && { floating }) };
}
