// Times one stack on the lab with Calor, the lab's Heat and OpenTofu, and counts the requests that the cloud serves.
// The template is to make a network and a subnet, and `count` times a port, a server, a volume and its attachment.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { CALOR, labProject } from './openstack/lab.js';

const { values: options, positionals } = parseArgs({
  options: {
    count: { type: 'string', default: '20' },
    rounds: { type: 'string', default: '1' },
    only: { type: 'string', default: '' },
    tofu: { type: 'string', default: 'tofu' },
    plugins: { type: 'string' },
  },
  allowPositionals: true,
});
if (positionals.length !== 1) {
  console.error(
    'usage: node scripts/openstack-bench.js TEMPLATE --plugins FOLDER [--tofu FILE] [--count N] [--rounds N] [--only ENGINE]',
  );
  process.exit(2);
}
const [template, count] = [resolve(positionals[0]), Number(options.count)];

async function succeed(lab, ...command) {
  const { status, output } = await lab.start(...command).ended;
  if (status !== 0) throw new Error(output.slice(-2000));
}

function calor(lab) {
  const run = (...args) => succeed(lab, process.execPath, CALOR, ...args, '--yes', '--cloud', 'openstack');
  const up = () => run('up', 'fleet', template, '-P', `count=${count}`);
  return { create: up, unchanged: up, delete: () => run('down', 'fleet') };
}

/** Through its API, since its command looks only every five seconds. */
function heat(lab) {
  const text = readFileSync(template, 'utf8');
  const names = [...text.matchAll(/type: *(\S+\.yaml)/g)].map(([, name]) => name);
  const files = Object.fromEntries(
    names.map((name) => [name, readFileSync(join(dirname(template), name), 'utf8')]),
  );
  const request = { template: text, files, parameters: { count } };
  let path;
  async function until(action) {
    for (;;) {
      await sleep(500);
      const { stack } = await lab.call('orchestration', 'GET', `${path}?resolve_outputs=false`);
      if (stack.stack_status === `${action}_COMPLETE`) return;
      if (stack.stack_status.endsWith('FAILED')) throw new Error(stack.stack_status_reason);
    }
  }
  return {
    async create() {
      const { stack } = await lab.call('orchestration', 'POST', '/stacks', {
        stack_name: 'fleet',
        ...request,
      });
      path = `/stacks/fleet/${stack.id}`;
      await until('CREATE');
    },
    unchanged: () => lab.call('orchestration', 'PUT', path, request).then(() => until('UPDATE')),
    delete: () => lab.call('orchestration', 'DELETE', path).then(() => until('DELETE')),
  };
}

async function tofu(lab) {
  const id = (resource) => `\${openstack_${resource}.id}`;
  const each = (members) => ({ node: { count, ...members } });
  const own = (type) => id(`${type}.node[count.index]`);
  const network = id('networking_network_v2.net');
  const resource = {
    openstack_networking_network_v2: { net: { name: 'net' } },
    openstack_networking_subnet_v2: { subnet: { network_id: network, cidr: '10.90.0.0/24' } },
    openstack_networking_port_v2: each({
      network_id: network,
      fixed_ip: [{ subnet_id: id('networking_subnet_v2.subnet') }],
    }),
    openstack_compute_instance_v2: each({
      name: 'node-${count.index}',
      image_name: 'cirros',
      flavor_name: 'm1.tiny',
      network: [{ port: own('networking_port_v2') }],
    }),
    openstack_blockstorage_volume_v3: each({ size: 1 }),
    openstack_compute_volume_attach_v2: each({
      instance_id: own('compute_instance_v2'),
      volume_id: own('blockstorage_volume_v3'),
    }),
  };
  const source = readdirSync(options.plugins, { recursive: true }).find((path) =>
    path.endsWith('/openstack'),
  );
  writeFileSync(
    join(lab.folder, 'main.tf.json'),
    JSON.stringify({ terraform: { required_providers: { openstack: { source } } }, resource }),
  );
  await succeed(lab, options.tofu, 'init', `-plugin-dir=${resolve(options.plugins)}`);
  const run = (verb) => () => succeed(lab, options.tofu, verb, '-auto-approve', '-parallelism=100');
  return { create: run('apply'), unchanged: run('apply'), delete: run('destroy') };
}

/** From the services' logs, beside clouds.yaml. Their calls to one another for the project count too. */
function requestsOf({ id }) {
  const lines = ['nova', 'neutron', 'cinder', 'glance'].flatMap((name) =>
    readFileSync(join(dirname(process.env.CALOR_LAB), `${name}.log`), 'utf8').split('\n'),
  );
  return lines.filter((line) => line.includes(id) && / HTTP\/1\.1"/.test(line)).length;
}

const results = new Map();
for (let round = 0; round < options.rounds; round++)
  for (const engine of [calor, heat, tofu].filter(({ name }) => name.includes(options.only))) {
    const lab = await labProject();
    for (const [step, work] of Object.entries(await engine(lab))) {
      const [before, start] = [requestsOf(lab), performance.now()];
      await work();
      const result = { seconds: (performance.now() - start) / 1000, requests: requestsOf(lab) - before };
      const { servers = 0, volumes = 0, ports = 0 } = await lab.holdings();
      if ([servers, volumes, ports].some((number) => number !== (step === 'delete' ? 0 : count)))
        throw new Error(
          `${engine.name} left ${servers} servers, ${volumes} volumes and ${ports} ports after ${step}`,
        );
      const key = `${step} | ${engine.name}`;
      results.set(key, [...(results.get(key) ?? []), result]);
      console.error(key, lab.id, result);
    }
    rmSync(lab.folder, { recursive: true });
  }

const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];
console.log('| Step | Engine | Seconds | Requests |\n| --- | --- | --- | --- |');
for (const [key, all] of [...results].sort(([a], [b]) => a.localeCompare(b)))
  console.log(
    `| ${key} | ${median(all.map((one) => one.seconds)).toFixed(1)} | ${median(all.map((one) => one.requests))} |`,
  );
