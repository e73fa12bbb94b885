// Creates and deletes each entry template under a folder with the built command, simulated, on moto or on the lab.
import { execFile, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { auditStack } from './openstack/audit.js';
import { clientsFor, fillTable, inventory, prepareAccount } from './openstack/account.js';
import { entriesUnder } from './openstack/entries.js';
import { labNames, labProject, prepareLab } from './openstack/lab.js';

const CALOR = fileURLToPath(new URL('../dist/calor.js', import.meta.url));
const PYTHON =
  process.env.MOTO_PYTHON ?? fileURLToPath(new URL('../.peers/moto/bin/python', import.meta.url));
const SERVE_MOTO = fileURLToPath(new URL('serve-moto.py', import.meta.url));

const { values: options, positionals } = parseArgs({
  options: {
    moto: { type: 'boolean' },
    lab: { type: 'boolean' },
    native: { type: 'boolean' },
    only: { type: 'string', default: '' },
  },
  allowPositionals: true,
});
if (positionals.length !== 1) {
  console.error(
    'usage: node scripts/openstack-templates.js FOLDER [--moto | --lab | --native] [--only PATTERN]',
  );
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), 'calor-openstack-'));
const children = [];
let account;
const lab = options.lab && (await labProject());
const env = {
  PATH: process.env.PATH,
  ...lab?.env,
  CALOR_HOME: join(scratch, 'home'),
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
};

/** Gives the first loopback URL that the program prints. */
function start(program, args) {
  const child = spawn(program, args, { env, cwd: scratch });
  children.push(child);
  return new Promise((resolve, reject) => {
    const look = (text) => /http:\/\/127\.0\.0\.1:\d+/.exec(text)?.forEach(resolve);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', look);
    child.on('error', reject).on('exit', () => reject(new Error(`${program} ended`)));
  });
}

function calor(...args) {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [CALOR, ...args], { env }, (error, stdout, stderr) => {
      const faults = stderr.split('\n').filter((line) => /error|FAILED|failed/.test(line));
      if (error) reject(new Error([...new Set(faults)].slice(0, 3).join('\n       ') || stderr));
      else resolve(stdout);
    });
  });
}

/** Plays the part of the servers, which moto does not run. */
async function answerSignals(api, stack, answered) {
  const get = async (path) => (await fetch(`${api}${path}`)).json();
  const { software_deployments: deployments } = await get('/software_deployments');
  for (const { id } of deployments.filter(({ status }) => status === 'IN_PROGRESS')) {
    const body = JSON.stringify({ status: 'COMPLETE', output_values: { deploy_status_code: 0 } });
    await fetch(`${api}/software_deployments/${id}`, { method: 'PUT', body });
  }
  const { resources = [] } = await get(`/stacks/${stack}/resources`);
  for (const { resource_type: type, resource_status: status, resource_name: name, links } of resources) {
    const isWaitedFor = resources.some(
      (one) => one.resource_type.endsWith('WaitCondition') && one.resource_status === 'CREATE_IN_PROGRESS',
    );
    if (!type.endsWith('WaitConditionHandle') || status !== 'CREATE_COMPLETE' || !isWaitedFor) continue;
    answered.set(name, (answered.get(name) ?? 0) + 1);
    await fetch(`${links[0].href}/signal`, {
      method: 'POST',
      body: JSON.stringify({ id: String(answered.get(name)) }),
    });
  }
}

async function onMoto(api, name, inputs) {
  const aws = clientsFor(env.AWS_ENDPOINT_URL);
  account ??= await prepareAccount(aws);
  const table = join(scratch, 'table.yaml');
  const starter = JSON.parse(await calor('openstack', 'table', ...inputs, '--json'));
  writeFileSync(table, JSON.stringify(await fillTable(aws, account, starter)));
  const before = await inventory(aws);
  const answered = new Map();
  const timer = setInterval(() => void answerSignals(api, name, answered).catch(() => {}), 2000);
  const deployed = calor('up', name, ...inputs, '-e', table, '--timeout', '3', '--endpoint', api);
  const [audit] = await Promise.allSettled([deployed.then(() => auditStack(aws, api, name))]);
  const [removal] = await Promise.allSettled([calor('down', name, '--yes', '--endpoint', api)]);
  clearInterval(timer);
  const left = (await inventory(aws)).filter((item) => !before.includes(item));
  const faults = [
    audit.reason?.message,
    removal.reason?.message,
    left.length > 0 && `Left behind: ${left.join(', ')}`,
  ];
  if (faults.some(Boolean)) throw new Error(faults.filter(Boolean).join('\n       '));
  return audit.value;
}

async function onLab(api, name, inputs) {
  const before = JSON.stringify(await lab.holdings());
  const answered = new Map();
  const timer = setInterval(() => void answerSignals(api, name, answered).catch(() => {}), 2000);
  const [made] = await Promise.allSettled([
    calor('up', name, ...inputs, '--timeout', '5', '--endpoint', api).then(lab.holdings),
  ]);
  const [removal] = await Promise.allSettled([calor('down', name, '--yes', '--endpoint', api)]);
  clearInterval(timer);
  const after = JSON.stringify(await lab.holdings());
  const fault = made.reason?.message ?? removal.reason?.message;
  if (fault || after !== before)
    throw new Error([fault, after !== before && `Left behind: ${after}`].filter(Boolean).join('\n       '));
  return JSON.stringify(made.value);
}

async function simulated(api, name, inputs) {
  await calor('up', name, ...inputs, '--simulate', '--endpoint', api);
  const { stack } = await (await fetch(`${api}/stacks/${name}`)).json();
  await calor('down', name, '--yes', '--endpoint', api);
  const broken = stack.outputs.find((output) => output.output_error);
  if (broken) throw new Error(`Output ${broken.output_key}: ${broken.output_error}`);
  return `${stack.outputs.length} outputs`;
}

try {
  if (options.moto) env.AWS_ENDPOINT_URL = await start(PYTHON, [SERVE_MOTO]);
  const serve = [
    'serve',
    '--port',
    '0',
    ...(options.moto ? ['--cloud', 'aws'] : lab ? ['--cloud', 'openstack'] : []),
  ];
  const api = `${await start(process.execPath, [CALOR, ...serve])}/v1/default`;
  if (lab) await prepareLab(lab);
  const entries = entriesUnder(positionals[0], lab ? labNames : undefined).filter(({ file }) =>
    new RegExp(options.only).test(file),
  );
  let passed = 0;
  for (const [index, { file, environment, parameters }] of entries.entries()) {
    const given = Object.entries(parameters).flatMap(([key, value]) => ['-P', `${key}=${value}`]);
    const inputs = [
      file,
      ...(lab || options.native ? [] : ['-e', 'openstack-on-aws']),
      ...(environment ? ['-e', environment] : []),
      ...given,
    ];
    const title = relative(positionals[0], file);
    await (options.moto ? onMoto : lab ? onLab : simulated)(api, `t${index}`, inputs).then(
      (summary) => console.log(`ok ${++passed}  ${title}: ${summary}`),
      (error) => console.log(`FAILED ${title}\n       ${error.message}`),
    );
  }
  console.log(`${passed} of ${entries.length} were created and deleted`);
  process.exitCode = passed === entries.length ? 0 : 1;
} finally {
  await Promise.all(
    children.map((child) => new Promise((resolve) => child.once('close', resolve).kill() || resolve())),
  );
  rmSync(scratch, { recursive: true, force: true });
}
