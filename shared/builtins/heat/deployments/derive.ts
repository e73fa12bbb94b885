// The config that one run of a deployment gives its server: the source, with values for its inputs.
import {
  EMPTY_MAP,
  Exact,
  fromJs,
  isList,
  isMap,
  type ActionContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { nameOf, type Config } from './records.ts';
import { UNGROUPED } from './stored-config.ts';

function input(name: string, value: Value, description?: string): ValueMap {
  return fromJs({ name, type: 'String', value: new Exact(value), description }) as ValueMap;
}

/** What the agents on a server expect beside the config's own inputs. */
function standardInputs(
  { properties, stack, name }: ActionContext,
  action: string,
  url?: string,
): ValueMap[] {
  const { identifier } = stack;
  const signalling = [
    input('deploy_signal_id', url ?? null, 'The URL that takes the outputs.'),
    input('deploy_signal_verb', 'POST', 'The HTTP method for that URL.'),
  ];
  return [
    input('deploy_server_id', properties.get('server') ?? null, "The server's ID."),
    input('deploy_action', action, 'The action that is being run.'),
    input(
      'deploy_stack_id',
      `${String(identifier.name)}/${String(identifier.id)}`,
      "The stack's name and ID.",
    ),
    input('deploy_resource_name', name, "The deployment's name in its stack."),
    input('deploy_signal_transport', url ? 'CFN_SIGNAL' : 'NO_SIGNAL', 'How the outputs are sent back.'),
    ...(url ? signalling : []),
  ];
}

function ownInputs(declared: readonly ValueMap[], given: ValueMap): ValueMap[] {
  const names = new Set(declared.map(nameOf));
  const valueOf = (entry: ValueMap): Value =>
    (given.has(nameOf(entry)) ? given.get(nameOf(entry)) : entry.get('default')) ?? null;
  return [
    ...declared.map((entry) => new Map([...entry, ['value', valueOf(entry)]])),
    ...[...given].filter(([name]) => !names.has(name)).map(([name, value]) => input(name, value)),
  ];
}

/** Replaces each `{KEY: NAME}` in a structured config. */
function withInputs(config: Value, key: string, lookUp: (name: string) => Value): Value {
  if (isList(config)) return config.map((item) => withInputs(item, key, lookUp));
  if (!isMap(config)) return config;
  const name = config.size === 1 ? config.get(key) : undefined;
  if (typeof name === 'string') return lookUp(name);
  return new Map([...config].map(([member, item]) => [member, withInputs(item, key, lookUp)]));
}

export function derivedConfig(
  context: ActionContext,
  source: Config | undefined,
  action: string,
  url?: string,
): Config {
  const { properties, token, stack, startedAt } = context;
  const inputs = [
    ...ownInputs(source?.inputs ?? [], properties.map('input_values') ?? EMPTY_MAP),
    ...standardInputs(context, action, url),
  ];
  const values = new Map(inputs.map((entry) => [nameOf(entry), entry.get('value') ?? null]));
  const lookUp = (name: string): Value => {
    if (!values.has(name) && properties.string('input_values_validate') === 'STRICT')
      throw new Error(`Its config reads the input "${name}", which has no value`);
    return values.get(name) ?? null;
  };
  const key = properties.string('input_key');
  return {
    id: token,
    name: properties.string('name') || (source?.name ?? context.name),
    group: source?.group ?? UNGROUPED,
    config: key === undefined ? (source?.config ?? '') : withInputs(source?.config ?? EMPTY_MAP, key, lookUp),
    inputs,
    outputs: source?.outputs ?? [],
    options: source?.options ?? EMPTY_MAP,
    createdAt: startedAt,
    stackId: String(stack.identifier.id),
  };
}
