// A stack's definition as a caller may see it.
import type { Plugins } from '../../definition/plugins.ts';
import { environmentValue, maskedSettings } from '../../environment/write.ts';
import { asJson } from '../../check/as-json.ts';
import { memberDefinition } from '../../check/child.ts';
import { filesInMemory } from '../../check/submission.ts';
import { compile, type StackSpec } from '../../check/tree.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { readDocument } from '../../syntax/document.ts';
import { isTemplateName } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import { parameterText } from '../../template/parameters.ts';
import type { Spelled } from '../../values/spelling.ts';
import { spelledValue } from '../../syntax/syntax.ts';
import { entriesOf, hiddenParameters } from '../../template/template.ts';
import {
  EMPTY_MAP,
  fromJs,
  isKnown,
  isMap,
  MASK,
  type PartialValue,
  type Value,
  type ValueMap,
} from '../../values/values.ts';
import type { StoredStack } from './live-stack.ts';

/** A generated template holds its members' values, so the secret ones are masked unless `inClear`. */
export async function templateData({ stored, host }: StoredStack, inClear = false): Promise<Spelled<Value>> {
  const { template } = stored.spec;
  const format = host.setup.plugins.format(template.format);
  const source = await stored.source();
  if (source !== undefined) {
    const root = readDocument(template.file, source, new Diagnostics(!template.strict));
    return spelledValue((root.kind === 'map' && format.expandTags?.(root, new Diagnostics())) || root);
  }
  await stored.loadTemplate();
  const resources = entriesOf(template.resources).map((resource): [string, Value] => {
    const { dependsOn, spelling: _spelling, ...rest } = memberDefinition(resource);
    const isMasked = !inClear && resource.properties?.kind === 'literal' && resource.properties.secret;
    const properties =
      isMasked && isMap(rest.properties)
        ? new Map([...rest.properties.keys()].map((key) => [key, MASK]))
        : rest.properties;
    const parts = Object.entries<PartialValue | undefined>({
      ...rest,
      properties,
      depends_on: dependsOn?.length ? dependsOn : undefined,
    });
    return [
      resource.name,
      new Map(parts.flatMap(([key, part]) => (part !== undefined && isKnown(part) ? [[key, part]] : []))),
    ];
  });
  return { value: fromJs({ [format.versionKey]: template.version, resources: new Map(resources) }) };
}

/** The template and the settings, such that as JSON they mean what they mean now. */
async function documentsOf(live: StoredStack): ReturnType<typeof asJson> {
  const { stored, tree, definition } = live;
  return asJson(stored.spec, await templateData(live), definition.identifier, async () => {
    const { files, relative, legacyFiles } = await stored.submitted();
    return { ...tree, files: filesInMemory(files, relative, legacyFiles), cache: new Map() };
  });
}

export async function templateValue(live: StoredStack): Promise<Value> {
  return (await documentsOf(live)).template;
}

export function shownParameters(
  plugins: Plugins,
  { template, parameters, location }: StackSpec,
  identifier: StackIdentifier,
): Map<string, string> {
  const shown = new Map<string, string>();
  for (const [name, value] of plugins.format(template.format).pseudoParameters(identifier, location)) {
    if (typeof value === 'string') shown.set(name, value);
  }
  for (const { name, type } of template.parameters.values()) {
    const { value = null, secret } = parameters.get(name) ?? {};
    if (isKnown(value)) shown.set(name, secret ? MASK : parameterText(type, value));
  }
  return shown;
}

/** A default is masked if any template of the tree hides a parameter of its name. */
export async function shownEnvironment(live: StoredStack, root: StoredStack): Promise<ValueMap> {
  const { stored, host } = live;
  const { parameters, parameterDefaults } = await documentsOf(live);
  const { template, environment } = stored.spec;
  const others =
    environment.parameterDefaults.size === 0
      ? []
      : [...(await stored.allFiles())].filter(([file]) => isTemplateName(file));
  const templates = [
    template,
    root.definition.template,
    ...others.map(([file, text]) => compile(host.setup.plugins, { file, text }).template),
  ];
  const hidden = new Set(templates.flatMap((one) => (one ? hiddenParameters(one) : [])));
  const isHidden = (name: string): boolean => hidden.has(name);
  const value = environmentValue({
    ...environment,
    parameters: maskedSettings(parameters, isHidden),
    parameterDefaults: maskedSettings(parameterDefaults, isHidden),
  });
  return isKnown(value) && isMap(value) ? value : EMPTY_MAP;
}
