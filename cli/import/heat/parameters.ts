// A stack's parameters and parameter defaults, with the values that Heat masks.
import { identical, isList, MASK, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { member } from '../../common/replies.ts';
import { checkHidden } from '../options.ts';
import { stacksIn } from '../tree.ts';
import { environmentIn, templateIn } from './documents.ts';
import { mapAt, type SourceStack } from './source.ts';

const SECTIONS = ['parameters', 'parameter_defaults'] as const;

type Sections = Record<(typeof SECTIONS)[number], Map<string, Value>>;

export interface Parameters {
  readonly open: Sections;
  readonly secret: Sections;
  readonly warnings: readonly string[];
}

/** Of every template, since a default reaches them all. */
function hiddenNames(top: SourceStack, files: ReadonlyMap<string, string>): Set<string> {
  const templates = [
    ...stacksIn(top).map(({ template }) => template),
    ...[...files.values()].map(templateIn),
  ];
  const schemas = templates.flatMap((template = new Map()) => [
    ...mapAt(template, 'parameters'),
    ...mapAt(template, 'Parameters'),
  ]);
  return new Set(
    schemas.flatMap(([name, schema]) => ((member(schema, 'hidden') ?? member(schema, 'NoEcho')) ? name : [])),
  );
}

/** Heat masks its merged environment, but gives out the files that it was merged from. They must agree. */
function fromFiles(environments: readonly ValueMap[], section: string, name: string): Value | undefined {
  const values = environments.map((one) => member(one, section, name)).filter((value) => value !== null);
  const isMerged = environments.some((one) => one.has('parameter_merge_strategies'));
  return values.every((value, index) => index === 0 || (!isMerged && identical(value, values[0])))
    ? values[0]
    : undefined;
}

export function parametersOf(
  top: SourceStack,
  files: ReadonlyMap<string, string>,
  given: ReadonlyMap<string, string>,
): Parameters {
  const environments = [...files.values()].map(environmentIn).filter((one) => one !== undefined);
  const encrypted = top.environment.get('encrypted_param_names');
  const secretNames = hiddenNames(top, files);
  const empty = (): Sections => ({ parameters: new Map(), parameter_defaults: new Map() });
  const [open, secret] = [empty(), empty()];
  const [hidden, needed, warnings] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const section of SECTIONS) {
    for (const [name, shown] of mapAt(top.environment, section)) {
      const isEncrypted = section === 'parameters' && isList(encrypted) && encrypted.includes(name);
      if (shown !== MASK && !isEncrypted) {
        (secretNames.has(name) ? secret : open)[section].set(name, shown);
        continue;
      }
      const found = fromFiles(environments, section, name);
      // Where a name is in both sections, -P is about the parameter.
      const own = hidden.has(name) && found !== undefined ? undefined : given.get(name);
      hidden.add(name);
      if (found === undefined) needed.add(name);
      else if (own === undefined && section === 'parameters')
        warnings.add(
          `The hidden parameter ${name} is taken from an environment file. If --parameter overrode that, undo the import and pass -P ${name}=...`,
        );
      secret[section].set(name, own ?? found ?? null);
    }
  }
  checkHidden('Heat', { name: top.reply.stack_name, hidden: [...hidden], needed: [...needed] }, given);
  return { open, secret, warnings: [...warnings] };
}
