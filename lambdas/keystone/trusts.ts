// Keystone's trusts, by which the service's user acts for a caller once the request is over.
import { LRUCache } from 'lru-cache';
import { OpenStack, segment } from '../../shared/builtins/openstack/client/client.ts';
import { hasStatus, unlessMissing } from '../../shared/builtins/openstack/client/errors.ts';
import type { Send } from '../../shared/builtins/openstack/client/http.ts';
import { Session, type Token } from '../../shared/builtins/openstack/client/session.ts';
import type { Delegations, Grant } from '../../shared/engine/runtime/callers.ts';
import type { Connections } from '../../shared/engine/runtime/setup.ts';
import { Refusal } from '../../shared/protocol/refusal.ts';
import { flagOf } from '../../shared/values/thrown.ts';
import { cloudsOf, type ServiceUser } from './service-user.ts';

/** What a grant holds. */
interface Trust {
  readonly id: string;
  readonly project: string;
  readonly user: string;
  readonly roles: Token['roles'];
}

const PATH = '/OS-TRUST/trusts';
/** Keystone keeps the members that it does not know. By this one, a trust is found whose ID was never stored. */
const MARK = 'calor_delegation';
const MOST_SESSIONS = 1000;

const NO_TRUST =
  'Calor needs a trust to carry on after your request, and Keystone will not make one with this token. ' +
  'Sign in as yourself, not with an application credential or a trust';

const NO_SERVICE_USER =
  "Keystone no longer accepts Calor's own user. Its operator must mend that user's password, and restart it";

export class Trusts implements Delegations {
  readonly #clouds = new LRUCache<Grant, Connections>({ max: MOST_SESSIONS });

  constructor(
    private readonly service: ServiceUser,
    private readonly warn: (message: string) => void,
  ) {}

  /** With the roles of the caller's token, which may be fewer than its user's. */
  async make(caller: OpenStack, mark: string): Promise<Grant> {
    const { user, project, roles } = await caller.identity();
    const trust = {
      trustor_user_id: user.id,
      trustee_user_id: this.service.id,
      project_id: project.id,
      roles: roles.map(({ id }) => ({ id })),
      // Key pairs belong to a user, and only the trustor may delete a trust.
      impersonation: true,
      [MARK]: mark,
    };
    const made = await caller
      .call<{ trust: { id: string } }>('identity', 'POST', PATH, { body: { trust } })
      .catch((error: unknown) => {
        throw hasStatus(error, 400, 403, 404)
          ? new Refusal('forbidden', `${NO_TRUST}. ${error.message}`)
          : error;
      });
    return JSON.stringify({ id: made.trust.id, project: project.id, user: user.name, roles } satisfies Trust);
  }

  /** What a grant has and a token has not, as a phrase. */
  beyond(grant: Grant, { roles: own }: Token): string | undefined {
    const { user, roles } = JSON.parse(grant) as Trust;
    const more = roles.filter(({ id }) => !own.some((role) => role.id === id)).map(({ name }) => name);
    return more.length > 0 ? `roles of ${user} that you do not have (${more.join(', ')})` : undefined;
  }

  connect(grant: Grant): Connections {
    let clouds = this.#clouds.get(grant);
    if (!clouds) {
      const { id, project, user } = JSON.parse(grant) as Trust;
      this.#clouds.set(grant, (clouds = cloudsOf(this.service, this.#session(id, user), project)));
    }
    return clouds;
  }

  async revoke(mark: string, grant: Grant | undefined): Promise<void> {
    if (grant !== undefined) this.#clouds.delete(grant);
    const ids = grant === undefined ? await this.#marked(mark) : [(JSON.parse(grant) as Trust).id];
    for (const id of ids) await this.#delete(id);
  }

  async #marked(mark: string): Promise<string[]> {
    const { client, id } = this.service;
    const trusts = await client.list<{ id: string; [MARK]?: string }>('identity', PATH, 'trusts', {
      trustee_user_id: id,
    });
    return trusts.filter((trust) => trust[MARK] === mark).map((trust) => trust.id);
  }

  async #delete(id: string): Promise<void> {
    const { client, region } = this.service;
    const path = `${PATH}/${segment(id)}`;
    try {
      await new OpenStack(this.#session(id, 'its user'), region).delete('identity', path);
    } catch (error) {
      if (flagOf(error, 'retryable') === true) throw error;
      // It is gone, or its user can no longer act in the project. Then only an administrator can delete it.
      if (!(await client.call('identity', 'GET', path).catch(unlessMissing))) return;
      await client.delete('identity', path).catch((refusal: unknown) => {
        if (!hasStatus(refusal, 403)) throw refusal;
        this.warn(`The trust ${id} is not needed, and Calor may not delete it: openstack trust delete ${id}`);
      });
    }
  }

  #session(id: string, user: string): Session {
    const { credentials, identity, send, now } = this.service;
    const signInUrl = `${this.service.authUrl}/auth/tokens`;
    // As it stands, a 404 for the trust would be taken to say that some resource is gone.
    const explaining: Send = async (exchange) => {
      const reply = await send(exchange);
      if (exchange.url !== signInUrl || ![401, 403, 404].includes(reply.status)) return reply;
      // Keystone says the same of the user's password as of the trust, so ask it without the trust.
      const body = JSON.stringify({ auth: { identity } });
      if (reply.status === 401 && (await send({ ...exchange, body })).status === 401)
        throw Object.assign(new Error(NO_SERVICE_USER), { retryable: true });
      throw new Error(
        `Keystone no longer lets Calor act for ${user}. Any member of the project can update or delete the stack`,
      );
    };
    const auth = { identity, scope: { 'OS-TRUST:trust': { id } } };
    return new Session({ ...credentials, auth }, explaining, now);
  }
}
