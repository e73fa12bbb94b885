// A small OpenStack in memory: a router, collections, and changes that take time. Each service adds its routes.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';

/** So that every list is paged. */
const PAGE = 3;

export class Refused extends Error {
  constructor(
    readonly status,
    message,
    readonly kind = '',
  ) {
    super(message);
  }
}

export function refuseIf(condition, status, message, kind?) {
  if (condition) throw new Refused(status, message, kind);
}

export function reply(status, body = null, headers = {}) {
  const text = body === null ? '' : typeof body === 'string' ? body : JSON.stringify(body);
  const isJson = typeof body === 'object' && body !== null;
  return {
    status,
    text,
    body: isJson ? JSON.parse(text) : null,
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
  };
}

export class FakeCloud {
  url = 'http://127.0.0.1:1';
  /** Each request, as "METHOD /service/path". */
  readonly calls = [];
  /** By type: the path of its endpoint for a project. */
  readonly catalog = new Map();
  /** By ID: whose each token is. */
  readonly tokens = new Map();
  /** Each may answer in place of the cloud, or throw. `proceed` has the cloud act. */
  readonly interceptors = [];
  readonly #tables = new Map();
  readonly #routes = [];
  #due = [];

  constructor(readonly now = Date.now) {}

  table(name) {
    if (!this.#tables.has(name)) this.#tables.set(name, new Map());
    return this.#tables.get(name);
  }

  all(name, fits = (_item) => true) {
    return [...this.table(name).values()].filter(fits);
  }

  add(name, members) {
    const item = { id: randomUUID(), created_at: new Date(this.now()).toISOString(), ...members };
    this.table(name).set(item.id, item);
    return item;
  }

  /** One with no `project_id` is everyone's. */
  sees(caller, item) {
    return (
      !item.project_id || item.project_id === caller.project.id || item.shared || item['router:external']
    );
  }

  need(name, id, caller?, status = 404) {
    const item = this.table(name).get(id);
    refuseIf(!item || (caller && !this.sees(caller, item)), status, `${name} ${id} could not be found.`);
    return item;
  }

  later(seconds, work) {
    this.#due.push({ at: this.now() + seconds * 1000, work });
  }

  /** `:name` takes a segment, and `*name` the rest. A handler gives a body, nothing for 204, or a `reply`. */
  on(method, path, handle, { isOpen = false } = {}) {
    const source = path
      .replaceAll('.', '\\.')
      .replace(/:(\w+)/g, '(?<$1>[^/]+)')
      .replace(/\*(\w+)/, '(?<$1>.+)');
    this.#routes.push({ method, pattern: new RegExp(`^${source}/?$`), handle, isOpen });
  }

  page({ query, path }, many, items) {
    const filters = [...query].filter(([key]) => !['marker', 'limit'].includes(key));
    refuseIf(path.includes('_rules') && filters.length > 0, 400, 'It is invalid attribute for filtering');
    const fits = (item) =>
      filters.every(([key, value]) => [item[key]].flat().some((one) => String(one) === value));
    const found = items.filter(fits);
    const start = found.findIndex(({ id }) => id === query.get('marker')) + 1;
    const own = found.slice(start, start + PAGE);
    // As behind a proxy, the link names a host that the client cannot reach.
    const next = { rel: 'next', href: `http://inside.invalid${path}?marker=${own.at(-1)?.id}` };
    return { [many]: own, ...(start + PAGE < found.length && { [`${many}_links`]: [next] }) };
  }

  /**
   * The five usual routes, on the table `name`. `create` gives an item's members, `update` may change what is
   * assigned, `remove` gives false if the item goes later, and `view` is what is shown. Each gets the request last.
   */
  collection(
    path,
    name,
    { one = name, many = `${name}s`, create, update, remove, view = (item, _request) => item, under } = {},
  ) {
    const wrap = (item, request) => (one ? { [one]: view(item, request) } : view(item, request));
    const sent = ({ body }) => (one ? body[one] : body);
    const mine = (request) => this.need(name, request.params.id, request.caller);
    const list = (request) => {
      const fits = (item) =>
        this.sees(request.caller, item) && (!under || item[under] === request.params[under]);
      return this.page(
        request,
        many,
        this.all(name, fits).map((item) => view(item, request)),
      );
    };
    this.on('GET', path, list);
    this.on('GET', `${path}/detail`, list);
    this.on('GET', `${path}/:id`, (request) => wrap(mine(request), request));
    this.on('POST', path, (request) => {
      const given = {
        id: randomUUID(),
        project_id: request.caller.project.id,
        ...(under && { [under]: request.params[under] }),
        ...sent(request),
      };
      return reply(201, wrap(this.add(name, { ...given, ...create?.(given, request) }), request));
    });
    for (const method of ['PUT', 'PATCH'])
      this.on(method, `${path}/:id`, (request) => {
        const item = mine(request);
        return wrap(Object.assign(item, sent(request), update?.(item, sent(request), request)), request);
      });
    this.on('DELETE', `${path}/:id`, (request) => {
      if (remove?.(mine(request), request) !== false) this.table(name).delete(mine(request).id);
    });
  }

  #answer({ method, url, headers, body }) {
    const due = this.#due.filter(({ at }) => at <= this.now());
    this.#due = this.#due.filter((one) => !due.includes(one));
    for (const { work } of due) work();
    const { pathname: path, searchParams: query } = new URL(url);
    const route = this.#routes.find((one) => one.method === method && one.pattern.test(path));
    try {
      refuseIf(!route, 404, `The fake has no ${method} ${path}`);
      const caller = this.tokens.get(headers['x-auth-token']);
      refuseIf(
        !route.isOpen && !(caller?.expiresAt > this.now()),
        401,
        'The request you have made requires authentication.',
      );
      const params = Object.fromEntries(
        Object.entries(route.pattern.exec(path).groups ?? {}).map(([key, value]) => [
          key,
          decodeURIComponent(String(value)),
        ]),
      );
      const isJson = /json/.test(headers['content-type'] ?? '');
      const result = route.handle({
        method,
        path,
        query,
        params,
        headers,
        caller,
        body: isJson && body ? JSON.parse(body) : body,
      });
      return result && 'text' in result && 'headers' in result
        ? result
        : reply(result ? 200 : 204, result ?? null);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      return reply(error.status, { error: { message: error.message, type: error.kind } });
    }
  }

  readonly send = async (exchange) => {
    const call = `${exchange.method} ${new URL(exchange.url).pathname}`;
    this.calls.push(call);
    const proceed = () => this.#answer(exchange);
    for (const intercept of this.interceptors) {
      const answer = await intercept(call, proceed, exchange);
      if (answer) return answer;
    }
    return proceed();
  };

  /** For a client in another process. Gives a way to stop. */
  async listen(makeServer = (handle) => createServer(handle), scheme = 'http') {
    const server = makeServer(async (request, response) => {
      const exchange = {
        method: request.method,
        url: this.url + request.url,
        headers: request.headers,
        body: await readText(request),
      };
      await this.send(exchange).then(
        ({ status, headers, text }) => response.writeHead(status, headers).end(text),
        () => response.destroy(),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.url = `${scheme}://127.0.0.1:${server.address().port}`;
    return () => server.close().closeAllConnections();
  }
}
