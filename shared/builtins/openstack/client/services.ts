// The services that Calor calls, and how a catalog names them.

interface ServiceFacts {
  readonly title: string;
  /** Its types in a catalog, best first. */
  readonly types: readonly string[];
  /** What follows a catalog's URL that has no version. */
  readonly version: string;
  /** For a service whose changes get in each other's way: how many to send at a time. */
  readonly changesAtOnce?: number;
  /** For a service with microversions: its word in the header, and the newest that Calor is written for. */
  readonly microversions?: { readonly word: string; readonly newest: string };
}

const FACTS = {
  identity: { title: 'Keystone', types: ['identity'], version: 'v3' },
  compute: {
    title: 'Nova',
    types: ['compute'],
    version: 'v2.1',
    microversions: { word: 'compute', newest: '2.64' },
  },
  // Ports that are made together compete for addresses, and each loser starts again.
  network: { title: 'Neutron', types: ['network'], version: 'v2.0', changesAtOnce: 2 },
  volume: {
    title: 'Cinder',
    types: ['block-storage', 'volumev3', 'block-store'],
    version: 'v3',
    microversions: { word: 'volume', newest: '3.50' },
  },
  image: { title: 'Glance', types: ['image'], version: 'v2' },
  // Two that arrive together can both pass its lock, and one is then pending for ever.
  'load-balancer': { title: 'Octavia', types: ['load-balancer'], version: 'v2', changesAtOnce: 1 },
  'object-store': { title: 'Swift', types: ['object-store'], version: 'v1' },
  dns: { title: 'Designate', types: ['dns'], version: 'v2' },
  alarming: { title: 'Aodh', types: ['alarming', 'alarm'], version: 'v2' },
  'key-manager': { title: 'Barbican', types: ['key-manager'], version: 'v1' },
  orchestration: { title: 'Heat', types: ['orchestration'], version: 'v1' },
} as const;

export type Service = keyof typeof FACTS;

export const SERVICES: Readonly<Record<Service, ServiceFacts>> = FACTS;

const VERSIONED = /^(.*?:\/\/[^/]+(?:\/[^/]+)*?\/v\d[\d.]*)(?:\/|$)/;

/** A catalog's URL, as one that a path can follow. */
export function versioned(url: string, service: Service): string {
  const bare = url.replace(/\/+$/, '');
  return VERSIONED.test(bare) ? bare : `${bare}/${SERVICES[service].version}`;
}

/** Where a service describes its version: its endpoint, less any project. */
export function versionDocumentOf(endpoint: string): string {
  return `${VERSIONED.exec(endpoint)?.[1] ?? endpoint}/`;
}

/** For microversions, in which 2.10 comes after 2.9. */
export function isAtLeast(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) >= 0;
}
