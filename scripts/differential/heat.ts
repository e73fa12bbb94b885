import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { parseJson } from '../../shared/syntax/json.ts';
import { pythonText } from '../../shared/values/text.ts';
import { follow, isList, type Value } from '../../shared/values/values.ts';
import { FILES, outputName, templateText, type Outcome } from './fixture.ts';

const LOOPBACK = new Set(['127.0.0.1', 'localhost', '[::1]']);
const HEADERS = { 'Content-Type': 'application/json', 'X-Auth-User': 'admin', 'X-Auth-Key': 'unset' };
const POLL_MILLISECONDS = 100;
const MOST_POLLS = 1_200;

function textAt(value: Value, ...path: string[]): string {
  return pythonText(follow(value, path) ?? '');
}

/** A Heat on this machine that needs no credentials. */
export class Heat {
  constructor(private readonly endpoint: string) {
    if (!LOOPBACK.has(new URL(endpoint).hostname)) throw new Error(`${endpoint} is not on this machine`);
  }

  /** Evaluates the expressions as the outputs of one stack, and halves a batch that fails as a whole. */
  async ask(version: string, expressions: readonly Value[]): Promise<Outcome[]> {
    if (expressions.length === 0) return [];
    const answer = await this.#outputs(version, expressions);
    if (typeof answer !== 'string') return answer;
    if (expressions.length === 1) return [{ kind: 'refused', message: answer }];
    const half = expressions.length >> 1;
    const first = await this.ask(version, expressions.slice(0, half));
    return [...first, ...(await this.ask(version, expressions.slice(half)))];
  }

  /** The outcome of each, or why there are none. */
  async #outputs(version: string, expressions: readonly Value[]): Promise<Outcome[] | string> {
    const name = `differential-${randomUUID()}`;
    const request = { stack_name: name, template: templateText(version, expressions), files: FILES };
    const created = await this.#call('POST', '/stacks', request);
    if (!created.ok) return textAt(created.body, 'error', 'message');
    const stack = `/stacks/${name}/${textAt(created.body, 'stack', 'id')}`;
    try {
      await this.#settle(stack);
      const { body } = await this.#call('GET', stack);
      const outputs = follow(body, ['stack', 'outputs']);
      if (!isList(outputs)) return textAt(body, 'error', 'message');
      const byName = new Map(outputs.map((output) => [textAt(output, 'output_key'), output]));
      return expressions.map((_, index): Outcome => {
        const output = byName.get(outputName(index)) ?? null;
        if (follow(output, ['output_error']) === undefined) {
          return { kind: 'value', value: follow(output, ['output_value']) ?? null };
        }
        return { kind: 'error', message: textAt(output, 'output_error') };
      });
    } finally {
      await this.#call('DELETE', stack);
    }
  }

  async #settle(stack: string): Promise<void> {
    for (let poll = 0; poll < MOST_POLLS; poll++) {
      const { body } = await this.#call('GET', `${stack}?resolve_outputs=false`);
      if (/^CREATE_(?:COMPLETE|FAILED)$/.test(textAt(body, 'stack', 'stack_status'))) return;
      await pause(POLL_MILLISECONDS);
    }
    throw new Error(`${stack} did not finish`);
  }

  async #call(method: string, path: string, request?: object): Promise<{ ok: boolean; body: Value }> {
    const body = request && JSON.stringify(request);
    const reply = await fetch(this.endpoint + path, { method, headers: HEADERS, body, redirect: 'error' });
    const text = await reply.text();
    return { ok: reply.ok, body: text.startsWith('{') ? parseJson(text) : null };
  }
}
