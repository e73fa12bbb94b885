// Drives stacks through the HTTP API, as a client would.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Shape } from './shapes.ts';

export type Fetch = (url: string, init?: RequestInit) => Response | Promise<Response>;

interface StackReply {
  readonly stack: {
    readonly id: string;
    readonly stack_status: string;
    readonly stack_status_reason: string;
  };
}

/** Heat asks for a user even when it checks none. */
const HEADERS = { 'Content-Type': 'application/json', 'X-Auth-User': 'bench', 'X-Auth-Key': 'bench' };
const LONGEST_POLL_MS = 2000;

export class Client {
  readonly #paths = new Map<string, string>();

  constructor(
    private readonly fetch: Fetch,
    readonly endpoint = 'http://localhost/v1/default',
  ) {}

  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const reply = await this.fetch(this.endpoint + path, {
      method,
      headers: HEADERS,
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text.slice(0, 500)}`);
    // Heat accepts an update with a page of HTML.
    return JSON.parse(reply.status === 202 || !text ? 'null' : text) as T;
  }

  async begin(name: string, shape: Shape): Promise<void> {
    const { stack } = await this.call<StackReply>('POST', '/stacks', { stack_name: name, ...shape });
    this.#paths.set(name, `/stacks/${name}/${stack.id}`);
  }

  async create(name: string, shape: Shape): Promise<void> {
    await this.begin(name, shape);
    await this.#await(name, 'CREATE', 'a');
  }

  async update(name: string, shape: Shape): Promise<void> {
    await this.call('PUT', this.#paths.get(name) ?? '', { ...shape, parameters: { word: 'b' } });
    await this.#await(name, 'UPDATE', 'b');
  }

  async delete(name: string): Promise<void> {
    await this.call('DELETE', this.#paths.get(name) ?? '');
    await this.#await(name, 'DELETE');
  }

  async #await(name: string, action: string, output?: string): Promise<void> {
    const [path, started] = [this.#paths.get(name) ?? '', performance.now()];
    for (;;) {
      const { stack } = await this.call<StackReply>('GET', `${path}?resolve_outputs=false`);
      if (stack.stack_status === `${action}_COMPLETE`) break;
      if (stack.stack_status.endsWith('FAILED')) throw new Error(`${name}: ${stack.stack_status_reason}`);
      await sleep(Math.min(LONGEST_POLL_MS, Math.max(2, (performance.now() - started) / 100)));
    }
    if (output === undefined) return;
    const shown = await this.call<{ output: { output_value: unknown } }>('GET', `${path}/outputs/out`);
    if (shown.output.output_value !== output)
      throw new Error(`${name} has a wrong output after its ${action}`);
  }
}
