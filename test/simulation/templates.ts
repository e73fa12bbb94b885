// A version of the designs, as the request that a user would send.
import type { StackRequest } from '../../shared/protocol/requests.ts';
import { FILES, frontOf, isFile, NAMED, PARAMETER, type Design, type Part, type Version } from './designs.ts';

function referenceTo(parts: readonly Part[], name: string | undefined): object | undefined {
  if (name === undefined) return undefined;
  if (name === PARAMETER) return { get_param: 'link' };
  const isNested = parts.some((part) => part.name === name && isFile(part.type));
  return isNested ? { get_attr: [name, 'front'] } : { get_resource: name };
}

function stateOf(name: string | undefined): object | undefined {
  return name === undefined ? undefined : { get_attr: [name, 'state'] };
}

function resourceOf(part: Part, parts: readonly Part[]): object {
  const { type, group, zone, base, link, note, after } = part;
  const size = part.size === PARAMETER ? { get_param: 'size' } : part.size;
  const shared = { size, link: referenceTo(parts, link) };
  const name = type === 'Named' ? { get_param: 'OS::stack_id' } : undefined;
  const single = isFile(type)
    ? { type, properties: shared }
    : {
        type: `Fake::${type}`,
        properties: { ...shared, zone, name, base: referenceTo(parts, base), note: stateOf(note) },
      };
  if (!group) return { ...single, depends_on: after };
  const batches = { max_batch_size: group.batch, pause_time: group.inService * 4 };
  return {
    type: 'OS::Heat::ResourceGroup',
    properties: { count: group.count, resource_def: single },
    update_policy: group.batch && {
      batch_create: batches,
      rolling_update: { ...batches, min_in_service: group.inService },
    },
    depends_on: after,
  };
}

function templateOf({ id, parts }: Design): string {
  return JSON.stringify({
    heat_template_version: '2021-04-16',
    description: id,
    parameters: { size: { type: 'string' }, link: { type: 'string', default: '' } },
    resources: Object.fromEntries(parts.map((part) => [part.name, resourceOf(part, parts)])),
    outputs: {
      state: { value: stateOf(parts.at(-1)?.name) ?? 'empty' },
      front: { value: referenceTo(parts, frontOf(parts)?.name) ?? '' },
    },
  });
}

/** For resources by name, the registry's settings. */
export type Controls = Readonly<Record<string, object>>;

function atEachLevel(controls: Controls, levels: number): object {
  return { ...controls, ...(levels > 0 && { '*': atEachLevel(controls, levels - 1) }) };
}

/** Without `deletesFirst`, a replacement of a thing with a fixed name is refused. */
export function requestFor(
  version: Version,
  size: string,
  deletesFirst: boolean,
  controls: Controls = {},
): StackRequest {
  const named = deletesFirst && { [NAMED]: { ...controls[NAMED], replacement: 'delete-first' } };
  const [top, ...rest] = FILES;
  return {
    template: { file: top, text: templateOf(version[top]) },
    files: new Map(rest.map((file) => [file, templateOf(version[file])])),
    environment: JSON.stringify({
      resource_registry: { resources: atEachLevel({ ...controls, ...named }, 3) },
    }),
    parameters: new Map([['size', size]]),
  };
}
