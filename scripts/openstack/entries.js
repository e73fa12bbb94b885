// The HOT templates under a folder that no other uses, each with values for its parameters.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { load } from 'js-yaml';

/** What a user would type, by a parameter's name. The first that matches counts. */
const GUESSES = [
  [/pool_start/, '192.168.7.10'],
  [/pool_end/, '192.168.7.99'],
  [/gateway/, '192.168.7.1'],
  [/cidr/, '192.168.7.0/24'],
  [/_ip(?:_\d+)?$/, (index) => `10.0.50.${10 + index}`],
  [/pass/, 'Secret12'],
  [/ssh_keys|pubkeys/, 'ssh-ed25519 AAAA'],
  [/public_net|external_net/, 'public'],
  [/subnet/, 'private-subnet'],
  [/net_name/, 'own-network'],
  [/net/, 'private'],
  [/image/, 'linux'],
  [/flavor/, 'small'],
  [/zone/, 'nova'],
  [/key/, 'operator'],
];

function read(file) {
  try {
    return load(readFileSync(file, 'utf8')) ?? {};
  } catch {
    return {};
  }
}

function guess(name, { type }, index) {
  const value =
    GUESSES.find(([pattern]) => pattern.test(name))?.[1] ?? { number: 1, boolean: true, json: '{}' }[type];
  return typeof value === 'function' ? value(index) : (value ?? name.replaceAll('_', ''));
}

/** `own` gives the value that a parameter must have in the cloud at hand, whatever the template says. */
export function entriesUnder(folder, own = () => undefined) {
  const files = readdirSync(folder, { recursive: true })
    .filter((name) => /\.(?:ya?ml|env)$/.test(name))
    .map((name) => resolve(folder, name))
    .sort((a, b) => a.localeCompare(b));
  const documents = new Map(files.map((file) => [file, read(file)]));
  const templates = files.filter((file) => documents.get(file).heat_template_version);
  const usedBy = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/type: *['"]?(\S+\.yaml)/g)].map(([, name]) =>
      join(dirname(file), name),
    );
  const nested = new Set(templates.flatMap(usedBy));
  return templates
    .filter((file) => !nested.has(file))
    .map((file) => {
      const declared = documents.get(file).parameters ?? {};
      const environment = files.find((other) => {
        const names = Object.keys(documents.get(other).parameters ?? {});
        const isBeside = dirname(other) === dirname(file) && !templates.includes(other);
        return isBeside && names.length > 0 && names.every((name) => name in declared);
      });
      const given = documents.get(environment)?.parameters ?? {};
      // Sample environments ask in capitals for the reader's own values.
      const isOpen = (name) =>
        name in given ? /^(?:PUT|ASSIGN) /.test(given[name]) : declared[name].default === undefined;
      const open = Object.keys(declared).filter(isOpen);
      return {
        file,
        environment,
        parameters: Object.fromEntries([
          ...open.map((name, index) => [name, guess(name, declared[name], index)]),
          ...Object.keys(declared).flatMap((name) => (own(name) === undefined ? [] : [[name, own(name)]])),
        ]),
      };
    });
}
