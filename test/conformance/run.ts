// One case's stack, from its first step to its removal, seen only through the HTTP API.
import { randomBytes } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { parseJson } from '../../shared/syntax/json.ts';
import { compareText, jsonText, pythonJson, pythonText } from '../../shared/values/text.ts';
import { follow, fromJs, isList, isMap, type Value, type ValueMap } from '../../shared/values/values.ts';
import { listAt, textAt, type Observation } from './cases.ts';

export interface Api {
  request(path: string, init: RequestInit): Response | Promise<Response>;
}

interface Reply {
  readonly code: number;
  readonly body: Value;
}

const ENDPOINT = '/v1/default';
const HEADERS = { 'Content-Type': 'application/json', Accept: 'application/json' };
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const CHANGES = ['added', 'deleted', 'replaced', 'updated', 'unchanged'];
const STEP_MILLISECONDS = 60_000;
const POLL_MILLISECONDS = 50;

/** Looks until `isDone` or until a step's time is up, and gives the last look. */
async function poll<T>(look: () => Promise<T>, isDone: (found: T) => boolean): Promise<T> {
  const deadline = performance.now() + STEP_MILLISECONDS;
  for (;;) {
    const found = await look();
    if (isDone(found) || performance.now() > deadline) return found;
    await pause(POLL_MILLISECONDS);
  }
}

/** The value at a dotted path; `*` maps over a list and sorts the result. */
function pickPath(value: Value, [key, ...rest]: readonly string[]): Value {
  if (key === undefined) return value;
  if (key !== '*' || !isList(value)) return isMap(value) ? pickPath(value.get(key) ?? null, rest) : null;
  const items = value.map((item) => pickPath(item, rest));
  return items.sort((a, b) => compareText(pythonJson(a, false), pythonJson(b, false)));
}

function observed(seen: Record<string, unknown>, text = ''): Observation {
  return { seen: fromJs(seen) as ValueMap, text };
}

export class Run {
  readonly #name = `c${randomBytes(6).toString('hex')}`;
  #stack = '';
  #physicalIds = new Map<string, string>();

  constructor(private readonly api: Api) {}

  async step(step: ValueMap): Promise<Observation> {
    const [[verb, given]] = step;
    const { code, body } = await this.#send(verb, given);
    if (code >= 400) {
      const text = isMap(body) ? textAt(body, 'error', 'message') : pythonText(body);
      return observed({ result: code < 500 ? 'refused' : `HTTP ${code}`, http: code }, text);
    }
    if (verb === 'validate' || verb === 'get') {
      const picked = listAt(step, 'pick')
        .map(pythonText)
        .map((path) => [path, this.#mask(pickPath(body, path.split('.')))] as const);
      return { seen: new Map([['result', verb === 'get' ? 'ok' : 'valid'], ...picked]), text: '' };
    }
    if (verb === 'preview') {
      const names = (kind: string) =>
        listAt(body, 'resource_changes', kind).map((resource) => textAt(resource, 'resource_name'));
      return observed(Object.fromEntries(CHANGES.map((kind) => [kind, names(kind).sort(compareText)])));
    }
    if (verb === 'create') this.#stack = `/stacks/${this.#name}/${textAt(body, 'stack', 'id')}`;
    if (step.get('wait') === false) return observed({ result: 'accepted' });
    const until = step.get('until');
    if (until) return observed({ result: (await this.#reach(until)) ? 'reached' : 'not reached' });
    const { status, reason } = await this.#settle(textAt(step, 'ends_in'));
    const isGone = status === 'DELETE_COMPLETE' || (status === 'ROLLBACK_COMPLETE' && verb === 'create');
    const seen = new Map<string, Value>(isGone ? [] : await this.#resources());
    if (!isGone && status.endsWith('_COMPLETE')) seen.set('outputs', await this.#outputs());
    seen.set('result', status);
    for (const key of listAt(step, 'ignore')) seen.delete(pythonText(key));
    return { seen, text: reason };
  }

  async close() {
    if (this.#stack) await this.#call('DELETE', this.#stack);
  }

  #send(verb: string, given: Value): Promise<Reply> {
    const stack = this.#stack;
    const resource = (name: string) => `${stack}/resources/${encodeURIComponent(name)}`;
    switch (verb) {
      case 'create':
        return this.#call('POST', '/stacks', new Map([['stack_name', this.#name], ...(given as ValueMap)]));
      case 'update':
        return this.#call('PUT', stack, given);
      case 'patch':
        return this.#call('PATCH', stack, given);
      case 'preview':
        return this.#call('PUT', `${stack}/preview`, given);
      case 'validate':
        return this.#call('POST', '/validate', given);
      case 'action':
        return this.#call('POST', `${stack}/actions`, new Map([[textAt(given), null]]));
      case 'signal':
        return this.#call('POST', `${resource(textAt(given, 'resource'))}/signal`, follow(given, ['data']));
      case 'mark_unhealthy':
        return this.#call('PATCH', resource(textAt(given)), new Map([['mark_unhealthy', true]]));
      case 'get':
        return this.#call(
          'GET',
          textAt(given).startsWith('~') ? textAt(given).slice(1) : stack + textAt(given),
        );
      case 'delete':
        return this.#call('DELETE', stack);
      case 'settle':
        return Promise.resolve({ code: 200, body: null });
      default:
        throw new Error(`There is no step "${verb}"`);
    }
  }

  async #call(method: string, path: string, data: Value = null): Promise<Reply> {
    const init = { method, headers: HEADERS, body: data === null ? undefined : pythonJson(data, false) };
    let reply = await this.api.request(ENDPOINT + path, init);
    if (method === 'GET' && reply.status === 302)
      reply = await this.api.request(reply.headers.get('Location') ?? '', init);
    const text = await reply.text();
    return { code: reply.status, body: /^[{[]/.test(text) ? parseJson(text) : text };
  }

  #settle(action: string) {
    const look = async () => {
      const { code, body } = await this.#call('GET', `${this.#stack}?resolve_outputs=false`);
      if (code === 404) return { status: 'DELETE_COMPLETE', reason: '' };
      if (code !== 200) return { status: `HTTP ${code}`, reason: jsonText(body) };
      return {
        status: textAt(body, 'stack', 'stack_status'),
        reason: textAt(body, 'stack', 'stack_status_reason'),
      };
    };
    return poll(
      look,
      ({ status }) =>
        !status.endsWith('IN_PROGRESS') && status !== 'INIT_COMPLETE' && status.startsWith(action),
    );
  }

  #reach(until: Value) {
    const path = `${this.#stack}/events?resource_name=${encodeURIComponent(textAt(until, 'resource'))}`;
    const matches = (event: Value) =>
      textAt(event, 'resource_status') === textAt(until, 'status') &&
      textAt(event, 'resource_status_reason').toLowerCase().includes(textAt(until, 'reason').toLowerCase());
    return poll(async () => listAt((await this.#call('GET', path)).body, 'events').some(matches), Boolean);
  }

  async #resources() {
    const statuses = new Map<string, string>();
    const ids = new Map<string, string>();
    for await (const [path, resource] of this.#walk(this.#stack, '')) {
      statuses.set(path, textAt(resource, 'resource_status'));
      const id = textAt(resource, 'physical_resource_id');
      if (id) ids.set(path, id);
    }
    const before = this.#physicalIds;
    this.#physicalIds = ids;
    const seen = new Map<string, Value>([['resources', statuses]]);
    const renewed = [...ids.keys()].filter((path) => before.has(path) && before.get(path) !== ids.get(path));
    if (before.size > 0) seen.set('new_physical_id', renewed.sort(compareText));
    return seen;
  }

  async *#walk(stack: string, prefix: string): AsyncGenerator<[string, Value]> {
    const { body } = await this.#call('GET', `${stack}/resources`);
    for (const resource of listAt(body, 'resources')) {
      const path = prefix + textAt(resource, 'resource_name');
      yield [path, resource];
      for (const link of listAt(resource, 'links')) {
        const href = textAt(link, 'href');
        if (textAt(link, 'rel') === 'nested')
          yield* this.#walk(href.slice(href.indexOf('/stacks/')), `${path}/`);
      }
    }
  }

  async #outputs() {
    const { code, body } = await this.#call('GET', this.#stack);
    if (code !== 200) throw new Error(`Showing the stack gave HTTP ${code}: ${jsonText(body)}`);
    const valueOf = (output: Value) =>
      textAt(output, 'output_error') ? '<error>' : this.#mask(follow(output, ['output_value']) ?? null);
    return new Map(
      listAt(body, 'stack', 'outputs').map((output) => [textAt(output, 'output_key'), valueOf(output)]),
    );
  }

  #mask(value: Value) {
    return parseJson(jsonText(value).replaceAll(this.#name, '<stack>').replace(UUID, '<uuid>'));
  }
}
