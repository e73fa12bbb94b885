// Calls the services of one project in one region.
import { LRUCache } from 'lru-cache';
import type { Json, JsonObject } from '../../../plugin.ts';
import { ApiError, unlessMissing } from './errors.ts';
import type { Reply } from './http.ts';
import { isAtLeast, SERVICES, versionDocumentOf, type Service } from './services.ts';
import type { Session, Token } from './session.ts';
import { Throttle } from './throttle.ts';

export type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export interface Call {
  readonly query?: Query;
  /** An object is sent as JSON, and text as it is. */
  readonly body?: object | string;
  readonly headers?: Readonly<Record<string, string>>;
  /** A microversion, in place of the newest that both sides know. */
  readonly version?: string;
}

/** What Nova and Cinder say of themselves. Cinder gives a list. */
interface VersionDocument {
  readonly version?: { readonly version?: string };
  readonly versions?: readonly { readonly version?: string }[];
}

const MOST_AT_ONCE = 8;
const MOST_REMEMBERED = 1000;

/** One segment of a path. A URL would take "." and ".." as steps, and nothing as the collection itself. */
export function segment(text: string): string {
  if (/^\.{0,2}$/.test(text)) throw new Error(`${JSON.stringify(text)} is not a name or an ID`);
  return encodeURIComponent(text);
}

export type Signing = Pick<Session, 'token' | 'endpoint' | 'authorized' | 'now'>;

/** What a resource's context has as `openstack`. */
export class OpenStack {
  readonly #throttles = new Map<string, Throttle>();
  readonly #remembered = new LRUCache<string, { until: number; value: Promise<unknown> }>({
    max: MOST_REMEMBERED,
  });

  constructor(
    private readonly session: Signing,
    readonly region: string,
  ) {}

  /** Whose the credentials are. */
  async identity(): Promise<Pick<Token, 'user' | 'project' | 'roles'>> {
    const { user, project, roles } = await this.session.token();
    return { user, project, roles };
  }

  async has(service: Service): Promise<boolean> {
    return (await this.session.endpoint(service, this.region)) !== undefined;
  }

  async endpoint(service: Service): Promise<string> {
    const url = await this.session.endpoint(service, this.region);
    const { title, types } = SERVICES[service];
    if (url === undefined)
      throw new Error(`The cloud has no ${title} (${types[0]}) in the region ${this.region}`);
    return url;
  }

  /** Whether requests to the service are made with at least this microversion. */
  async supports(service: Service, version: string): Promise<boolean> {
    return isAtLeast((await this.#microversion(service)) ?? '0', version);
  }

  /** `path` follows the service's version. Throws an `ApiError` for anything but success. */
  async request(service: Service, method: string, path: string, call: Call = {}): Promise<Reply> {
    const { title, microversions } = SERVICES[service];
    const { query = {}, body } = call;
    const url = new URL((await this.endpoint(service)) + path);
    for (const [name, values = []] of Object.entries(query))
      for (const value of [values].flat()) url.searchParams.append(name, String(value));
    const negotiated = await this.#microversion(service);
    const version =
      call.version && negotiated && isAtLeast(negotiated, call.version) ? call.version : negotiated;
    const headers = {
      accept: 'application/json',
      'user-agent': 'calor',
      ...(typeof body === 'object' && { 'content-type': 'application/json' }),
      ...(version && { 'openstack-api-version': `${microversions?.word} ${version}` }),
      ...call.headers,
    };
    const exchange = {
      method,
      url: url.href,
      headers,
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    };
    const reply = await this.#throttle(service, method).run(() => this.session.authorized(exchange));
    if (reply.status >= 300) throw new ApiError(title, reply, this.session.now());
    return reply;
  }

  /** The same, for the body of the reply. */
  async call<T = JsonObject>(service: Service, method: string, path: string, call?: Call): Promise<T> {
    return (await this.request(service, method, path, call)).body as T;
  }

  /** Succeeds if it is gone already. */
  async delete(service: Service, path: string, call?: Call): Promise<void> {
    await this.request(service, 'DELETE', path, call).catch(unlessMissing);
  }

  /** The items under `key`, from every page. */
  async list<T = JsonObject>(service: Service, path: string, key: string, query: Query = {}): Promise<T[]> {
    const items: T[] = [];
    const seen = new Set<string>();
    for (let paging: Query | undefined = {}; paging;) {
      const page: JsonObject = await this.call(service, 'GET', path, { query: { ...query, ...paging } });
      const own: unknown = Array.isArray(page) ? page : page?.[key];
      if (!Array.isArray(own))
        throw new Error(`${SERVICES[service].title} did not answer with a list of ${key}`);
      items.push(...(own as T[]));
      const next = own.length > 0 ? nextLink(page, key) : undefined;
      if (next !== undefined && seen.has(next)) throw new Error(`The pages of ${key} go round in a circle`);
      seen.add(next ?? '');
      paging = next === undefined ? undefined : pagingOf(next);
    }
    return items;
  }

  /** Shares one reading among those who ask for it within `seconds`. A failure is not kept. */
  remember<T>(key: string, seconds: number, read: () => Promise<T>): Promise<T> {
    const known = this.#remembered.get(key);
    if (known && known.until > this.session.now()) return known.value as Promise<T>;
    const entry = { until: Infinity, value: read() };
    this.#remembered.set(key, entry);
    entry.value.then(
      () => (entry.until = this.session.now() + seconds * 1000),
      () => (entry.until = 0),
    );
    return entry.value;
  }

  /** Drops the readings whose keys hold this text. */
  forget(text: string): void {
    for (const key of [...this.#remembered.keys()].filter((one) => one.includes(text)))
      this.#remembered.delete(key);
  }

  #throttle(service: Service, method: string): Throttle {
    const { title, changesAtOnce } = SERVICES[service];
    const most = (method !== 'GET' && changesAtOnce) || MOST_AT_ONCE;
    const key = `${service} ${most}`;
    const throttle = this.#throttles.get(key) ?? new Throttle(title, most);
    this.#throttles.set(key, throttle);
    return throttle;
  }

  async #microversion(service: Service): Promise<string | undefined> {
    const { microversions, title } = SERVICES[service];
    if (!microversions) return undefined;
    return this.remember(`version of ${service}`, Infinity, async () => {
      const url = versionDocumentOf(await this.endpoint(service));
      const reply = await this.session.authorized({
        method: 'GET',
        url,
        headers: { accept: 'application/json' },
      });
      if (reply.status > 300) throw new ApiError(title, reply, this.session.now());
      const { version, versions = [version] } = (reply.body ?? {}) as VersionDocument;
      const theirs = versions.findLast((one) => one?.version)?.version;
      return theirs && isAtLeast(theirs, microversions.newest) ? microversions.newest : theirs;
    });
  }
}

/** The session's client for each region. */
export function clientsOf(session: Signing): (region: string) => OpenStack {
  const clients = new Map<string, OpenStack>();
  return (region) => {
    const client = clients.get(region) ?? new OpenStack(session, region);
    clients.set(region, client);
    return client;
  };
}

function nextLink(page: JsonObject, key: string): string | undefined {
  const links = (page[`${key}_links`] ?? []) as readonly { readonly rel: string; readonly href: string }[];
  const next: Json | undefined =
    links.find(({ rel }) => rel === 'next')?.href ??
    page['next'] ??
    (page['links'] as JsonObject | undefined)?.['next'];
  return typeof next === 'string' ? next : undefined;
}

/** Only its place in the list: behind a proxy, a link often names a host that only the cloud can reach. */
function pagingOf(link: string): Query {
  const { searchParams } = new URL(link, 'https://cloud.invalid');
  return Object.fromEntries([...searchParams].filter(([name]) => /^(?:marker|offset|limit)$/.test(name)));
}

declare module '../../../plugin.ts' {
  interface Clouds {
    readonly openstack: OpenStack;
  }
}
