// What a change of properties does to a server, as plans and steps ask it.
import { identical, type ChangeContext, type Properties, type ResourcePlugin } from '../../../plugin.ts';
import { keeping } from '../common/task.ts';
import { PLACE, PROPERTIES } from './schema.ts';

type Change = Pick<ChangeContext, 'properties' | 'previous'>;

function differs({ properties, previous }: Change, name: string): boolean {
  return (properties.string(name) ?? '') !== (previous.string(name) ?? '');
}

/** The policy is read first, since the value may not be known yet. */
function changesUnder(change: Change, name: string, byDefault: string, policy: RegExp): boolean {
  return policy.test(change.properties.string(`${name}_update_policy`) || byDefault) && differs(change, name);
}

function replaces(change: Change): boolean {
  const groupIn = (properties: Properties) => properties.section('scheduler_hints').get('group') ?? null;
  return (
    !identical(groupIn(change.properties), groupIn(change.previous)) ||
    changesUnder(change, 'flavor', 'RESIZE', /REPLACE/) ||
    changesUnder(change, 'image', 'REBUILD', /REPLACE/) ||
    changesUnder(change, 'user_data', 'REPLACE', /REPLACE/)
  );
}

function isReplaced(change: Change): boolean {
  const { properties, previous } = change;
  const forces = ([name, { update }]: [string, (typeof PROPERTIES)[string]]): boolean =>
    update !== 'in-place' && !identical(properties.get(name), previous.get(name));
  return Object.entries(PROPERTIES).some(forces) || replaces(change);
}

function destroys(change: Change): string[] {
  const rebuilds =
    changesUnder(change, 'image', 'REBUILD', /REBUILD/) ||
    changesUnder(change, 'user_data', 'REPLACE', /REBUILD/);
  return rebuilds ? ['its root disk'] : [];
}

function firstPlace(properties: Properties): string {
  const [first] = properties.sections('networks');
  return PLACE.map((names) => names.map((name) => first?.string(name)).find(Boolean)).join(' ');
}

function attachedDisks(properties: Properties): Properties[] {
  return ['block_device_mapping', 'block_device_mapping_v2']
    .flatMap((name) => properties.sections(name))
    .filter((disk) => disk.string('volume_id'));
}

function refuses(change: Change): string | undefined {
  const { properties, previous } = change;
  const isKept = (disk: Properties): boolean =>
    attachedDisks(properties).some((one) => one.string('volume_id') === disk.string('volume_id'));
  const isDoomed = attachedDisks(previous).some(
    (disk) => disk.boolean('delete_on_termination') && isKept(disk),
  );
  if (isDoomed && isReplaced(change))
    return 'it must be replaced, and would take with it a volume that its replacement needs, which has delete_on_termination';
  if (firstPlace(properties) === firstPlace(previous) || isReplaced(change)) return undefined;
  return 'EC2 cannot change the first of its networks and keep its disk. For a new server, rename the resource';
}

/** What a replacement could have only once the old server is gone. */
function fixedName(properties: Properties): string | undefined {
  const networks = properties.sections('networks');
  const addressOf = (choice: Properties): string | undefined => {
    const address = choice.string('fixed_ip');
    return (
      address && `${address} ${choice.string('network') || choice.string('uuid') || choice.string('subnet')}`
    );
  };
  return (
    networks.map((choice) => choice.string('port')).find(Boolean) ??
    networks.map(addressOf).find(Boolean) ??
    attachedDisks(properties)[0]?.string('volume_id')
  );
}

const foresee: ResourcePlugin['foresee'] = (context) => {
  const { properties, current } = context;
  const isSame = (name: string): boolean =>
    identical(properties.partial.get(name), current?.properties.get(name));
  const names = [
    ...(isSame('networks') ? ['networks', 'addresses'] : []),
    ...(isSame('name') ? ['name'] : []),
  ];
  return keeping('instance_name', 'first_address', 'accessIPv4', 'accessIPv6', ...names)(context);
};

export const UPDATES = { replaces, destroys, refuses, fixedName, foresee };
