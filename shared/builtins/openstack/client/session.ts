// A Keystone token that is kept fresh, with its catalog.
import * as v from 'valibot';
import type { JsonObject } from '../../../plugin.ts';
import { ApiError } from './errors.ts';
import type { Exchange, Reply, Send } from './http.ts';
import { SERVICES, versioned, type Service } from './services.ts';

export interface Credentials {
  readonly authUrl: string;
  /** What Keystone exchanges for a token, or a token to use as it is. */
  readonly auth: JsonObject | string;
  /** Which of a catalog's URLs to call. By default `public`. */
  readonly interface?: string;
  /** URLs that take the place of the catalog's, by its type. */
  readonly overrides?: ReadonlyMap<string, string>;
}

const named = v.object({ id: v.string(), name: v.string() });
const endpoint = v.object({
  interface: v.string(),
  url: v.string(),
  region_id: v.nullish(v.string()),
  region: v.nullish(v.string()),
});
const tokenReply = v.object({
  token: v.object({
    expires_at: v.string(),
    user: named,
    project: v.optional(v.object({ ...named.entries, domain: v.optional(named) })),
    roles: v.optional(v.array(named), []),
    catalog: v.optional(v.array(v.object({ type: v.string(), endpoints: v.array(endpoint) })), []),
  }),
});

type Described = v.InferOutput<typeof tokenReply>['token'];

export interface Token extends Described {
  readonly id: string;
  readonly project: NonNullable<Described['project']>;
}

const RENEW_EARLY_MS = 120_000;

export class Session {
  #token: Promise<Token> | undefined;
  #renewAt = Infinity;

  constructor(
    private readonly credentials: Credentials,
    readonly send: Send,
    readonly now: () => number = Date.now,
  ) {}

  get authUrl(): string {
    return versioned(this.credentials.authUrl, 'identity');
  }

  token(): Promise<Token> {
    if (!this.#token || this.now() >= this.#renewAt) {
      this.#renewAt = Infinity;
      const token = (this.#token = this.#signIn());
      token.catch(() => this.#forget(token));
    }
    return this.#token;
  }

  /** Sends it with a token, and once more with a new one if that was turned down. */
  async authorized(exchange: Exchange): Promise<Reply> {
    for (let isFirst = true; ; isFirst = false) {
      const token = this.token();
      const headers = { ...exchange.headers, 'x-auth-token': (await token).id };
      const reply = await this.send({ ...exchange, headers });
      if (reply.status !== 401 || !isFirst) return reply;
      this.#forget(token);
    }
  }

  /** The regions that have any service. */
  async regions(): Promise<string[]> {
    const { catalog } = await this.token();
    const endpoints = catalog.flatMap(({ type, endpoints }) => (type === 'identity' ? [] : endpoints));
    return [...new Set(endpoints.flatMap((one) => one.region_id ?? one.region ?? []))].sort();
  }

  async endpoint(service: Service, region: string): Promise<string | undefined> {
    const { overrides, interface: wanted = 'public' } = this.credentials;
    const { catalog } = await this.token();
    const listed = (type: string): string | undefined =>
      catalog
        .flatMap((entry) => (entry.type === type ? entry.endpoints : []))
        .find((one) => one.interface === wanted && (one.region_id ?? one.region ?? region) === region)?.url;
    const { types } = SERVICES[service];
    const url = [...types.map((type) => overrides?.get(type)), ...types.map(listed)].find(Boolean);
    // One Keystone serves all regions, and is listed in only one.
    return url ? versioned(url, service) : service === 'identity' ? this.authUrl : undefined;
  }

  #forget(token: Promise<Token>): void {
    if (this.#token === token) this.#token = undefined;
  }

  async #signIn(): Promise<Token> {
    const { auth } = this.credentials;
    const url = `${this.authUrl}/auth/tokens`;
    const isToken = typeof auth === 'string';
    const reply = await this.send(
      isToken
        ? { method: 'GET', url, headers: { 'x-auth-token': auth, 'x-subject-token': auth } }
        : {
            method: 'POST',
            url,
            headers: { 'content-type': 'application/json' },
            body: JSON.stringify({ auth }),
          },
    );
    if (reply.status === 401 || (isToken && reply.status === 404))
      throw Object.assign(
        new Error(`Keystone at ${this.authUrl} does not accept these credentials, or they have expired`),
        { isUnauthorized: true },
      );
    if (reply.status >= 300) {
      const error = new ApiError(`Keystone at ${this.authUrl}`, reply, this.now());
      // Its status is not that of the request that needed the token, where a 404 would mean that an item is gone.
      throw error.retryable ? error : Object.assign(new Error(error.message), { status: reply.status });
    }
    const read = v.safeParse(tokenReply, reply.body);
    const id = isToken ? auth : reply.headers['x-subject-token'];
    if (!read.success || !id)
      throw new Error(`${this.authUrl} does not answer as version 3 of Keystone does`);
    const { project, expires_at: expiry } = read.output.token;
    if (!project)
      throw new Error('These credentials are of no project. Name one, with project_name or OS_PROJECT_NAME');
    // By Keystone's clock, which may not be this machine's.
    const left = Date.parse(expiry) - (Date.parse(reply.headers['date'] ?? '') || this.now());
    this.#renewAt = this.now() + Math.max(left / 2, left - RENEW_EARLY_MS);
    return { ...read.output.token, id, project };
  }
}
