// The disks that Nova allows a server, and EC2 cannot give it.
import { Diagnostics, type Expression, type ValidationContext } from '../../../plugin.ts';
import { writtenProperty } from '../../common/types/definitions.ts';
import { isSet } from '../common/checks.ts';
import { entryOf } from '../common/table.ts';
import { bootDiskOf, DISK_LISTS, isBootDisk, outlineOf } from './schema.ts';
import { IMAGE_TAG, UNBOOTABLE_TYPES } from './volume-image.ts';

type Path = readonly [list: string, index: number, property: string];

/** The volume of the same template that the property at `path` is read from. */
function volumeAt({ stack, name }: ValidationContext, path: Path): string | undefined {
  const step = (outer: Expression | undefined, key: string | number): Expression | undefined =>
    outer?.kind === 'map'
      ? outer.entries.get(String(key))
      : outer?.kind === 'list'
        ? outer.items[Number(key)]
        : undefined;
  const expression = path.reduce(step, stack.resourceDefinition(name).properties);
  const [first, second] = expression ? stack.references(expression, new Diagnostics()) : [];
  const isVolume =
    first &&
    stack.hasResource(first.resource) &&
    stack.resourceDefinition(first.resource).type === 'OS::Cinder::Volume';
  return isVolume && !second ? first.resource : undefined;
}

function checkBootVolume(context: ValidationContext, path: Path): void {
  const { stack, properties } = context;
  if (isSet(properties.partial.get('image')))
    context.warn('no-effect', 'image has no effect on AWS: the server boots from its volume', 'image');
  const volume = volumeAt(context, path);
  if (volume === undefined) {
    const need = `made from an image by Calor, or have the tag ${IMAGE_TAG}`;
    return context.warn('differs-on-aws', `On AWS, a volume to boot from must be ${need}`, ...path);
  }
  const refuse = (problem: string): void =>
    context.error(`volume_id cannot be mapped to AWS: ${problem}`, ...path);
  if (!['image', 'imageRef'].some((name) => isSet(writtenProperty(stack, volume, name))))
    refuse(`a volume to boot from must be made from an image, and "${volume}" has none`);
  const name = writtenProperty(stack, volume, 'volume_type');
  const type =
    typeof name === 'string' && (entryOf(stack.environment.parameterDefaults, 'volumeType', name) ?? name);
  if (typeof type === 'string' && UNBOOTABLE_TYPES.includes(type))
    refuse(`EC2 cannot boot from the type ${type}`);
}

export function checkDisks(context: ValidationContext): void {
  const server = outlineOf(context.properties);
  const boot = bootDiskOf(server);
  if (!boot && !server.image) context.error('It needs an image, or a volume to boot from');
  for (const list of DISK_LISTS) {
    for (const [index, disk] of (server[list] ?? []).entries()) {
      const refuse = (problem: string, name: string): void => context.error(problem, list, index, name);
      if (disk !== boot && isBootDisk(disk)) {
        if (disk.volume_id ?? boot?.volume_id) refuse('It can boot from only one disk', 'boot_index');
      } else if (disk === boot) {
        if (disk.volume_id && disk.image) refuse('A disk has a volume_id or an image, not both', 'image');
        else if (disk.volume_id) checkBootVolume(context, [list, index, 'volume_id']);
      } else if (disk.image)
        refuse('image cannot be mapped to AWS on any disk but the one to boot from', 'image');
      else if (!disk.volume_id && disk.volume_size === undefined)
        refuse('A disk needs a volume_id or a volume_size', 'volume_size');
    }
  }
}
