import type { ResourcePlugin, ResourceType, TypeCatalog } from '../../plugin.ts';
import { alarmRepeater } from './common/alarm-repeater.ts';
import { alarmSettings } from './common/alarm-settings.ts';
import { lookup, range } from './common/computed.ts';
import { containerContents } from './container-contents.ts';
import { ENVIRONMENT, PLUGINS, TEMPLATES, typesOf } from './environment.ts';
import { segment } from './neutron/networks.ts';
import { device } from './nova/devices.ts';
import { keyMaterial } from './nova/key-material.ts';
import { volumeImage } from './nova/volume-image.ts';

/** An OpenStack type by its own name makes nothing. */
function unmappedType(type: string, maker: string): ResourcePlugin {
  const advice = `${type} needs an OpenStack cloud, which Calor does not manage. To make it on AWS, add -e ${ENVIRONMENT}`;
  return {
    type,
    description: `${advice}. Its properties are then those of ${maker}.`,
    properties: {},
    attributes: {},
    acceptsAnyProperty: true,
    hasAttribute: () => true,
    validate: (context) => context.error(advice),
    create() {
      throw new Error(advice);
    },
  };
}

const WRITTEN_OUT = 'a provider template, which `calor openstack templates` writes out';

const OWN: readonly ResourceType[] = [
  ...PLUGINS,
  segment,
  device,
  lookup,
  range,
  keyMaterial,
  volumeImage,
  alarmSettings,
  alarmRepeater,
  containerContents,
];

const TYPES: ReadonlyMap<string, ResourceType> = new Map(
  [
    ...PLUGINS.flatMap((plugin) => typesOf(plugin).map((type) => unmappedType(type, plugin.type))),
    ...TEMPLATES.flatMap((template) => template.types.map((type) => unmappedType(type, WRITTEN_OUT))),
    ...OWN,
  ].map((plugin) => [plugin.type, plugin]),
);

/** A catalog, so that a user's plugin can claim any of these names. */
export const openStackCatalog: TypeCatalog = {
  keys: () => OWN.map(({ type }) => type),
  get: (type) => TYPES.get(type),
};
