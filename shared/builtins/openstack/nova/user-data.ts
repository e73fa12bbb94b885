// What a server is given at boot, and the documents that it can fetch later.
import {
  EMPTY_MAP,
  fromJs,
  jsonText,
  show,
  type ResourceContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { multipart, splitMultipart, textPart } from '../../heat/config/mime.ts';
import { yamlText } from '../../heat/config/yaml-text.ts';
import { deployedConfigs } from '../../heat/deployments/records.ts';
import { textOrConfig } from '../../heat/deployments/stored-config.ts';

const METADATA = 'metadata';

/** What the user data has to do because the cloud does not. */
export interface Extras {
  readonly hostName?: string;
  readonly files?: ValueMap;
  /** The file name of the part that does it. */
  readonly partName: string;
}

const TOOLS_FOLDER = '/var/lib/heat-cfntools';

/** In Swift, if the server was made to poll there. */
function metadataUrl({ state, signalUrl }: ResourceContext): string {
  return stored<{ pollUrl: string }>(state).pollUrl ?? `${signalUrl}/${METADATA}`;
}

export function collectorSettings(context: ResourceContext): Value {
  return fromJs({ collectors: ['request'], request: { metadata_url: metadataUrl(context) } });
}

export function takesDeployments({ properties }: Pick<ResourceContext, 'properties'>): boolean {
  return properties.string('user_data_format') === 'SOFTWARE_CONFIG';
}

export function withCollector(
  context: ResourceContext,
  deployments: readonly Value[],
  reveal: boolean,
): ValueMap {
  if (!takesDeployments(context)) return context.metadata;
  return new Map([
    ...context.metadata,
    ['os-collect-config', show(collectorSettings(context), true, reveal)],
    ['deployments', deployments],
  ]);
}

export async function resourceMetadata(context: ResourceContext, reveal = false): Promise<ValueMap> {
  return withCollector(
    context,
    takesDeployments(context) ? await deployedConfigs(context, context.physicalId ?? '', reveal) : [],
    reveal,
  );
}

function agentFiles(context: ResourceContext): [path: string, content: string][] {
  const metadata = withCollector(context, [], true);
  const settings = `[DEFAULT]\ncommand = os-refresh-config\ncollectors = request\n\n[request]\nmetadata_url = ${metadataUrl(context)}\n`;
  const files: [string, string][] =
    metadata.size > 0 ? [[`${TOOLS_FOLDER}/cfn-init-data`, jsonText(metadata)]] : [];
  return takesDeployments(context) ? [...files, ['/etc/os-collect-config.conf', settings]] : files;
}

/** It comes last, and adds to the user's own cloud config without overriding it. */
function cloudConfig(context: ResourceContext, isRaw: boolean, extras: Extras): string | undefined {
  const { properties } = context;
  const personal = [...(extras.files ?? EMPTY_MAP)];
  const files = [...(isRaw ? [] : agentFiles(context)), ...personal].map(([path, content]) => ({
    path,
    content: typeof content === 'string' ? content : jsonText(content),
    permissions: '0600',
  }));
  const user = properties.string('admin_user');
  const hostname = isRaw ? undefined : extras.hostName;
  if (files.length === 0 && !user && !hostname) return undefined;
  const config = {
    hostname,
    user: user ? { name: user } : undefined,
    write_files: files.length > 0 ? files : undefined,
    merge_how: [
      { name: 'list', settings: ['append'] },
      { name: 'dict', settings: ['no_replace', 'recurse_list'] },
    ],
  };
  return `#cloud-config\n${yamlText(fromJs(config))}`;
}

/** cloud-init tells the kind of a `text/plain` part by its first line. */
function ownParts(text: string, isRaw: boolean): string[] {
  if (text.trim() === '') return [];
  const isBareScript = !isRaw && !/^#(?:!|cloud-|include|# template|part-handler)/.test(text);
  return splitMultipart(text) ?? [textPart(isBareScript ? `#!/bin/sh\n${text}` : text, 'plain', 'user-data')];
}

export async function ownText(context: ResourceContext): Promise<string> {
  const given = context.properties.string('user_data') ?? '';
  return (await textOrConfig(context, given)) ?? given;
}

export async function bootText(context: ResourceContext, extras: Extras): Promise<string> {
  const isRaw = context.properties.string('user_data_format') === 'RAW';
  const text = await ownText(context);
  const config = cloudConfig(context, isRaw, extras);
  if (isRaw && config === undefined) return text;
  const parts = [
    ...ownParts(text, isRaw),
    ...(config ? [textPart(config, 'cloud-config', extras.partName)] : []),
  ];
  return parts.length > 0 ? multipart(parts) : '';
}

/** The document at the server's own URL that has this name. */
export async function servedMetadata(
  context: ResourceContext,
  document: string,
): Promise<string | undefined> {
  return document === METADATA
    ? jsonText(await resourceMetadata(context, true), { portable: true })
    : undefined;
}
