// The config that one run of a deployment gives its server: the source, with values for its inputs.
import {
  EMPTY_MAP,
  Exact,
  fromJs,
  isList,
  isMap,
  marksAt,
  marksFrom,
  type ActionContext,
  type Marks,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { configMarks, nameOf, wholly, type Config } from './records.ts';
import { UNGROUPED } from './stored-config.ts';

/** Whoever has this URL can answer for the server. */
const SIGNAL_ID = 'deploy_signal_id';

/** Where a server sends its reply: to this host, or as an object to Swift. */
export interface ReplyTo {
  readonly url: string;
  readonly isSwift: boolean;
}

function input(name: string, value: Value, description?: string): ValueMap {
  return fromJs({ name, type: 'String', value: new Exact(value), description }) as ValueMap;
}

/** What the agents on a server expect beside the config's own inputs. */
function standardInputs(
  { properties, stack, name }: ActionContext,
  action: string,
  replyTo?: ReplyTo,
): ValueMap[] {
  const { identifier } = stack;
  const { url, isSwift } = replyTo ?? {};
  const transport = isSwift ? 'TEMP_URL_SIGNAL' : 'CFN_SIGNAL';
  const signalling = [
    input(SIGNAL_ID, url ?? null, 'The URL that takes the outputs.'),
    input('deploy_signal_verb', isSwift ? 'PUT' : 'POST', 'The HTTP method for that URL.'),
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
    input('deploy_signal_transport', url ? transport : 'NO_SIGNAL', 'How the outputs are sent back.'),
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

/** Those of one input of a derived config. Its first inputs are the source's. */
function inputMarks(
  { properties, marks }: ActionContext,
  source: Config | undefined,
  name: string,
  index: number,
): Marks | undefined {
  const given = marksAt(marks, 'input_values');
  const isGiven = properties.map('input_values')?.has(name);
  const isDeclared = index < (source?.inputs.length ?? 0);
  const declared = isDeclared ? marksAt(configMarks(source), 'inputs', index) : undefined;
  // The keys of a secret map are secret too.
  if (declared === true || (given === true && isGiven && !isDeclared)) return true;
  if (name === SIGNAL_ID) return wholly('value');
  if (name === 'deploy_server_id') return marksFrom([['value', marksAt(marks, 'server')]]);
  return marksFrom([
    ...(declared ?? []),
    ['value', isGiven ? marksAt(given, name) : marksAt(declared, 'default')],
  ]);
}

/** The marks of what `withInputs` gives. */
function marksWithInputs(
  config: Value,
  marks: Marks | undefined,
  key: string,
  inputs: ReadonlyMap<string, Marks | undefined>,
): Marks | undefined {
  if (marks === true || !(isList(config) || isMap(config))) return marks;
  const name = isMap(config) && config.size === 1 ? config.get(key) : undefined;
  if (typeof name === 'string') return marks ? true : marksAt(inputs.get(name), 'value');
  return marksFrom(
    [...config.entries()].map(([at, item]) => [at, marksWithInputs(item, marksAt(marks, at), key, inputs)]),
  );
}

function derivedMarks(
  context: ActionContext,
  source: Config | undefined,
  inputs: readonly ValueMap[],
): Marks | undefined {
  const own = configMarks(source);
  const each = inputs.map(
    (entry, index) => [nameOf(entry), inputMarks(context, source, nameOf(entry), index)] as const,
  );
  const [key, config] = [context.properties.string('input_key'), marksAt(own, 'config')];
  return marksFrom([
    ...['group', 'outputs', 'options'].map((name) => [name, marksAt(own, name)] as const),
    ['name', marksAt(context.marks, 'name')],
    ['inputs', marksFrom(each.map(([, marks], index) => [index, marks]))],
    [
      'config',
      key === undefined ? config : marksWithInputs(source?.config ?? null, config, key, new Map(each)),
    ],
  ]);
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
  replyTo?: ReplyTo,
): Config {
  const { properties, token, stack, startedAt } = context;
  const inputs = [
    ...ownInputs(source?.inputs ?? [], properties.map('input_values') ?? EMPTY_MAP),
    ...standardInputs(context, action, replyTo),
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
    marks: derivedMarks(context, source, inputs) ?? null,
  };
}
