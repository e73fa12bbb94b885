// One function of the template: its bundle in a thread of its own, which sees only what Lambda would give it.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { REGION } from '../../aws/synthesize.ts';

const LARGEST_PAYLOAD = 6 * 1024 * 1024;

const RUNTIME = `
const { parentPort, workerData: { module, handler, skipped } } = require('node:worker_threads');
const now = Date.now;
Date.now = () => now() + skipped[0];
const loaded = import(module);
parentPort.on('message', async ({ id, event }) => {
  try {
    parentPort.postMessage({ id, result: JSON.stringify((await (await loaded)[handler](JSON.parse(event))) ?? null) });
  } catch (error) {
    parentPort.postMessage({ id, error: { name: error.name, message: error.message } });
  }
});`;

export class Lambda {
  #worker;
  #waiting = new Map();

  /** `skipped[0]` is how far its clock is ahead, in milliseconds. Its access key is its entry's name. */
  constructor({ Handler, Environment }, { asset, endpoint, skipped, onOutput }) {
    const [file, handler] = Handler.split('.');
    this.name = file;
    this.onOutput = onOutput;
    this.options = {
      eval: true,
      stdout: true,
      stderr: true,
      workerData: { module: pathToFileURL(join(asset, `${file}.mjs`)).href, handler, skipped },
      env: {
        ...Environment.Variables,
        AWS_REGION: REGION,
        AWS_ACCESS_KEY_ID: file,
        AWS_SECRET_ACCESS_KEY: 'test',
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_ENDPOINT_URL: endpoint,
      },
    };
  }

  async invoke(payload) {
    const id = randomUUID();
    const event = withinLimit(JSON.stringify(payload));
    const { result, error } = await new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      (this.#worker ??= this.#start()).postMessage({ id, event });
    });
    if (error) throw Object.assign(new Error(error.message), { name: error.name });
    return JSON.parse(withinLimit(result));
  }

  /** The next invocation is a cold start. */
  async stop() {
    const [worker, waiting] = [this.#worker, [...this.#waiting.values()]];
    this.#worker = undefined;
    this.#waiting.clear();
    await worker?.terminate();
    for (const resolve of waiting) resolve({ error: { name: 'Lambda.Unknown', message: 'It was stopped' } });
  }

  #start() {
    const worker = new Worker(RUNTIME, this.options);
    for (const name of ['stdout', 'stderr'])
      worker[name].on('data', (chunk) => this.onOutput(name, String(chunk)));
    return worker.on('message', (reply) => {
      this.#waiting.get(reply.id)?.(reply);
      this.#waiting.delete(reply.id);
    });
  }
}

function withinLimit(json) {
  if (Buffer.byteLength(json) > LARGEST_PAYLOAD) throw new Error("The payload is past Lambda's limit");
  return json;
}
