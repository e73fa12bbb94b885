// Signs in to OpenStack with the application credential in a secret, and follows the secret's rotation.
import * as v from 'valibot';
import { httpSender, type Send } from '../../shared/builtins/openstack/client/http.ts';
import { Session } from '../../shared/builtins/openstack/client/session.ts';
import { credentialsFrom } from '../../shared/builtins/openstack/sign-in/credentials.ts';
import { isLoopback } from '../../shared/values/loopback.ts';
import { flagOf } from '../../shared/values/thrown.ts';
import type { OpenStackAccess } from './environment.ts';
import type { ReadSecret } from './secrets.ts';

export interface Surroundings {
  readonly readSecret: ReadSecret;
  readonly now: () => number;
  readonly send?: Send;
}

const READ_EVERY_MS = 5 * 60_000;

const filled = v.pipe(v.string(), v.nonEmpty());
const content = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    auth_url: filled,
    application_credential_id: filled,
    application_credential_secret: filled,
    interface: v.optional(filled, 'public'),
    /** PEM text. */
    cacert: v.optional(filled),
  }),
);

interface Reading {
  readonly text: string;
  readonly session: Session;
}

/** Keystone answers 404 for an application credential that has been deleted. */
function isTurnedDown(error: unknown): boolean {
  return flagOf(error, 'isUnauthorized') === true || flagOf(error, 'status') === 404;
}

export class SecretSession {
  #reading: Promise<Reading> | undefined;
  #readAt = 0;
  #last: Reading | undefined;

  constructor(
    private readonly access: OpenStackAccess,
    private readonly surroundings: Surroundings,
  ) {}

  /** A credential that is turned down has done nothing, so `work` is tried again if the secret has a new one. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const reading = this.#current();
    try {
      return await work(await this.#checked(reading));
    } catch (error) {
      if (!isTurnedDown(error)) throw error;
      this.#forget(reading);
      const next = this.#current();
      if ((await next).text === (await reading).text) throw error;
      return work(await this.#checked(next));
    }
  }

  /** In another project, every resource would seem to be gone. */
  async #checked(reading: Promise<Reading>): Promise<Session> {
    const { session } = await reading;
    const [wanted, { project }] = [this.access.projectId, await session.token()];
    if (project.id === wanted) return session;
    this.#forget(reading);
    throw new Error(
      `The project's secret is a credential of the OpenStack project ${project.id}, not of ${wanted}`,
    );
  }

  #forget(reading: Promise<Reading>): void {
    if (this.#reading === reading) this.#reading = undefined;
  }

  #current(): Promise<Reading> {
    const now = this.surroundings.now();
    if (this.#reading && now < this.#readAt + READ_EVERY_MS) return this.#reading;
    this.#readAt = now;
    const reading = (this.#reading = this.#read());
    reading.catch(() => this.#forget(reading));
    return reading;
  }

  async #read(): Promise<Reading> {
    const { readSecret, send, now } = this.surroundings;
    const text = await readSecret(this.access.secret);
    if (text === this.#last?.text) return this.#last;
    const read = v.safeParse(content, text);
    // The parser's own words would quote it.
    if (!read.success)
      throw new Error(
        "The project's secret must be JSON with auth_url, application_credential_id and application_credential_secret",
      );
    const { cacert: ca, ...settings } = read.output;
    if (!settings.auth_url.startsWith('https://') && !isLoopback(settings.auth_url))
      throw new Error("The auth_url of the project's secret must start with https://");
    const credentials = credentialsFrom(new Map(Object.entries(settings)));
    this.#last = { text, session: new Session(credentials, send ?? (await httpSender({ ca })), now) };
    return this.#last;
  }
}
