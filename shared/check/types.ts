// Which plugin implements a resource.
import type { ResourceType } from '../definition/resource-plugin.ts';
import type { Environment } from '../environment/environment.ts';
import { followRegistry, type Hop } from '../environment/registry.ts';
import { providerPlugin } from '../definition/provider.ts';
import { didYouMean, mistake } from '../values/diagnostics.ts';
import { isTemplateName, resolveFile } from '../template/files.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { compileFile, templateOf, type Tree } from './tree.ts';

export function cloudHint(cloud: string, deed = 'make them'): string {
  return `Pass --cloud ${cloud} to ${deed} with your own credentials, or --simulate to rehearse the stack`;
}

export interface Implementation {
  readonly plugin: ResourceType;
  /** For a provider template, its file. */
  readonly file?: string;
  /** The registry's last step on the way to it. */
  readonly hop?: Hop;
}

export function implementationOf(
  tree: Tree,
  environment: Environment,
  resource: Pick<ResourceDefinition, 'type' | 'at' | 'typeAt'> & { readonly name?: string },
): Implementation {
  const at = resource.typeAt ?? resource.at;
  const hop = followRegistry(environment.registry, resource.type, resource.name).at(-1);
  const type = hop?.to ?? resource.type;
  if (isTemplateName(type)) {
    const file = hop ? type : resolveFile(tree.files, at.file, type);
    const template = templateOf(compileFile(tree, file, hop?.at ?? at));
    return { plugin: providerPlugin(tree.plugins, template, environment.parameterDefaults), file, hop };
  }
  const plugin = tree.plugins.resources.get(type);
  const cloud = plugin && tree.plugins.cloudOf(plugin);
  if (cloud && !tree.plugins.clouds.has(cloud))
    throw mistake(
      'missing-plugin',
      `The type "${type}" needs the cloud "${cloud}", which no plugin provides`,
      at,
    );
  if (cloud && tree.connected?.has(cloud) === false)
    throw mistake(
      'needs-cloud',
      `The type "${type}" makes cloud resources`,
      at,
      [cloudHint(cloud), tree.plugins.clouds.get(cloud)?.alternative].filter(Boolean).join('. '),
    );
  if (plugin) return { plugin, hop };
  const through = hop ? `, which "${resource.type}" is mapped to,` : '';
  throw mistake(
    'unknown-type',
    `The resource type "${type}"${through} is not known`,
    at,
    typeHint(tree, environment, type),
  );
}

function typeHint(tree: Tree, environment: Environment, type: string): string | undefined {
  if (/\.\w+$/.test(type)) return "A provider template's name must end in .yaml, .yml, .json or .template";
  const close = didYouMean(type, [...tree.plugins.resources.keys(), ...environment.registry.types.keys()]);
  return close ?? "Map it to a provider template in the environment's resource_registry, or add a plugin";
}
