// A stack's files as one folder. Heat's clients name them by URLs on the machine that sent them, so they get
// plain names, and references to them follow.
import { yamlText } from '../../../shared/builtins/heat/config/yaml-text.ts';
import { isTemplateName } from '../../../shared/template/files.ts';
import { jsonText } from '../../../shared/values/text.ts';
import { isList, isMap, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { stacksIn } from '../tree.ts';
import { environmentIn, templateIn, transformed } from './documents.ts';
import type { Parameters } from './parameters.ts';
import { mapAt, type SourceStack } from './source.ts';

export const TEMPLATE = 'template.yaml';
export const ENVIRONMENT = 'environment.yaml';
export const SECRETS = 'secrets.yaml';

/** Where a template names a file. A chain's types are its `resources`. */
const REFERRING = new Set(['get_file', 'type', 'Type', 'TemplateURL', 'resources']);
const LONGEST_NAME = 100;

export interface Layout {
  readonly template: Value;
  readonly environment: Value;
  /** What the template and the environment refer to, by name. */
  readonly files: ReadonlyMap<string, string>;
  /** All that the folder holds. */
  readonly folder: ReadonlyMap<string, string>;
}

function plainNames(urls: Iterable<string>, isTemplate: (url: string) => boolean): Map<string, string> {
  // Some file systems take no notice of case.
  const taken = new Set([TEMPLATE, ENVIRONMENT, SECRETS]);
  const names = new Map<string, string>();
  for (const url of urls) {
    const last = url.replace(/\?.*/s, '').split('/').at(-1) ?? '';
    const safe = last
      .replace(/[^\w.-]/g, '_')
      .slice(-LONGEST_NAME)
      .replace(/^[.-]|^$/, '_');
    const base = isTemplate(url) && !isTemplateName(safe) ? `${safe}.yaml` : safe;
    let name = base;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${number}-${base}`;
    taken.add(name.toLowerCase());
    names.set(url, name);
  }
  return names;
}

/** Heat fetches a template at a URL itself, and keeps it only as the nested stack's. */
function withFetched(top: SourceStack, files: ReadonlyMap<string, string>): Map<string, string> {
  const fetched = stacksIn(top).flatMap(({ resources, nested }) =>
    resources.flatMap(({ name, implementation }): [string, string][] => {
      const child = nested.get(name);
      return child && isTemplateName(implementation) ? [[implementation, jsonText(child.template)]] : [];
    }),
  );
  return new Map([...fetched, ...files]);
}

function withoutEmpty(sections: Readonly<Record<string, Value | undefined>>): ValueMap {
  const isEmpty = (part: Value): boolean =>
    isMap(part) ? part.size === 0 : isList(part) && part.length === 0;
  return new Map(
    Object.entries(sections).flatMap(([key, part]) => (part && !isEmpty(part) ? [[key, part]] : [])),
  );
}

export function layoutOf(
  top: SourceStack,
  sent: ReadonlyMap<string, string>,
  { open, secret }: Parameters,
): Layout {
  const texts = withFetched(top, sent);
  const templates = new Map([...texts].map(([url, text]) => [url, templateIn(text)]));
  const names = plainNames(texts.keys(), (url) => templates.get(url) !== undefined);
  const used = new Set<string>();
  const renamed = (part: Value): Value => {
    if (typeof part !== 'string' || !names.has(part)) return part;
    used.add(part);
    return names.get(part) ?? part;
  };
  const rewritten = (template: Value): Value =>
    transformed(template, (part, key) => (REFERRING.has(key) ? renamed(part) : part));

  const template = rewritten(top.template);
  const registry = withoutEmpty(Object.fromEntries(mapAt(top.environment, 'resource_registry')));
  const rest = {
    resource_registry: transformed(new Map([...registry].filter(([key]) => key !== 'base_url')), renamed),
    event_sinks: top.environment.get('event_sinks'),
  };
  const documents = new Map([...templates].map(([url, one]) => [url, one && rewritten(one)]));
  const files = new Map<string, string>();
  for (const [url, text] of texts) {
    const [name = url, document] = [names.get(url), documents.get(url)];
    // The environments have been merged. Anything else may be named by a parameter.
    if (!used.has(url) && environmentIn(text)) continue;
    const write = name.endsWith('.json') ? (one: Value) => jsonText(one, { indent: 2 }) : inOrder;
    files.set(name, document ? write(document) : text);
  }
  const secrets = withoutEmpty(secret);
  const environment = withoutEmpty({
    ...rest,
    parameters: new Map([...open.parameters, ...secret.parameters]),
    parameter_defaults: new Map([...open.parameter_defaults, ...secret.parameter_defaults]),
  });
  const folder = new Map(files).set(TEMPLATE, inOrder(template));
  folder.set(ENVIRONMENT, inOrder(withoutEmpty({ ...open, ...rest })));
  if (secrets.size > 0) folder.set(SECRETS, inOrder(secrets));
  return { template, environment, files, folder };
}

function inOrder(document: Value): string {
  return yamlText(document, { sortKeys: false });
}
