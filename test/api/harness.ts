import { expect, onTestFinished } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { memoryHost } from '../support/host.ts';

export const ORIGIN = 'http://localhost';
export const PROJECT = '/v1/default';

export const hot = (sections) => ({ heat_template_version: '2021-04-16', ...sections });

/** A provider template, a dependency, a hidden parameter and outputs. */
export const SHOP = {
  template: hot({
    description: 'A shop.',
    parameters: {
      rows: { type: 'string', default: 'few' },
      password: { type: 'string', hidden: true, default: 'swordfish' },
    },
    resources: {
      db: {
        type: 'OS::Heat::TestResource',
        properties: { value: { get_param: 'rows' } },
        metadata: { tier: 'data' },
      },
      app: { type: 'app.yaml', depends_on: 'db' },
    },
    outputs: {
      rows: { description: 'How many.', value: { get_attr: ['db', 'output'] } },
      password: { value: { get_param: 'password' } },
    },
  }),
  files: {
    'app.yaml': hot({
      parameters: { port: { type: 'number', default: 80 } },
      resources: { server: { type: 'OS::Heat::Value', properties: { value: { get_param: 'port' } } } },
    }),
  },
};

export const EMPTY = { template: hot({}) };

/** An API on a fresh engine, which stops with the test. The test fails if a request ends in a fault. */
export function startApi(hostOptions = {}) {
  const host = memoryHost(hostOptions);
  const faults = [];
  const app = createApi(host.engine, { onError: (error) => faults.push(error) });
  onTestFinished(async () => {
    await host.stop();
    expect(faults).toEqual([]);
  });

  async function call(method, path, body?, headers = {}) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await app.request(path, { method, headers, body: isRaw ? body : JSON.stringify(body) });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: text && !response.headers.get('Content-Type')?.startsWith('text/') ? JSON.parse(text) : undefined,
    };
  }

  async function get(path) {
    const reply = await call('GET', path);
    expect(reply.status, `It answered ${reply.text}`).toBe(200);
    return reply.body;
  }

  async function reaches(stack, status) {
    const state = async () => (await get(`${stack}?resolve_outputs=false`)).stack;
    await expect
      .poll(state, { interval: 5, timeout: 30_000 })
      .toMatchObject({ stack_status: status, busy: false });
  }

  /** Gives the stack's URL. */
  async function start(name, body, project = PROJECT) {
    const reply = await call('POST', `${project}/stacks`, { stack_name: name, ...body });
    expect(reply.status, `It answered ${reply.text}`).toBe(201);
    return reply.headers.get('Location');
  }

  async function create(name, body, project = PROJECT) {
    const stack = await start(name, body, project);
    await reaches(stack, 'CREATE_COMPLETE');
    return stack;
  }

  /** The status and `error.type` of a request that should fail. */
  async function refusal(method, path, body?) {
    const reply = await call(method, path, body);
    return `${reply.status} ${reply.body?.error?.type}`;
  }

  return { app, faults, call, get, reaches, start, create, refusal };
}

export const idOf = (stack) => stack.split('/').at(-1);
export const linkOf = (item, rel) => item.links.find((link) => link.rel === rel)?.href;
export const pluck = (items, key) => items.map((item) => item[key]);
