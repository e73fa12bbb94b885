// What a server is given at boot, and the documents that it can fetch later.
import { gzipSync } from 'fflate';
import {
  EMPTY_MAP,
  fromJs,
  isLoopback,
  jsonText,
  show,
  type ResourceContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { multipart, splitMultipart, textPart } from '../../heat/config/mime.ts';
import { yamlText } from '../../heat/config/yaml-text.ts';
import { deployedConfigs } from '../../heat/deployments/records.ts';
import { textOrConfig } from '../../heat/deployments/stored-config.ts';
import type { Task } from '../common/task.ts';

/** Before base64. */
const EC2_LIMIT = 16 * 1024;

const [METADATA, USER_DATA] = ['metadata', 'user-data'];
const TOOLS_FOLDER = '/var/lib/heat-cfntools';

export function collectorSettings({ signalUrl }: ResourceContext): Value {
  return fromJs({ collectors: ['request'], request: { metadata_url: `${signalUrl}/${METADATA}` } });
}

function takesDeployments({ properties }: ResourceContext): boolean {
  return properties.string('user_data_format') === 'SOFTWARE_CONFIG';
}

function withCollector(context: ResourceContext, deployments: readonly Value[], reveal: boolean): ValueMap {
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

export function serverName({ properties, stack, name }: ResourceContext): string {
  return properties.string('name') || `${String(stack.identifier.name)}-${name}`;
}

function hostName(context: ResourceContext): string {
  const label = serverName(context)
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-');
  return label.slice(0, 63).replace(/^-|-$/g, '') || 'server';
}

function agentFiles(context: ResourceContext): [path: string, content: string][] {
  const metadata = withCollector(context, [], true);
  const settings = `[DEFAULT]\ncommand = os-refresh-config\ncollectors = request\n\n[request]\nmetadata_url = ${context.signalUrl}/${METADATA}\n`;
  const files: [string, string][] =
    metadata.size > 0 ? [[`${TOOLS_FOLDER}/cfn-init-data`, jsonText(metadata)]] : [];
  return takesDeployments(context) ? [...files, ['/etc/os-collect-config.conf', settings]] : files;
}

/** It comes last, and adds to the user's own cloud config without overriding it. */
function cloudConfig(context: ResourceContext, isRaw: boolean): string | undefined {
  const { properties } = context;
  const personal = [...(properties.map('personality') ?? EMPTY_MAP)];
  const files = [...(isRaw ? [] : agentFiles(context)), ...personal].map(([path, content]) => ({
    path,
    content: typeof content === 'string' ? content : jsonText(content),
    permissions: '0600',
  }));
  const user = properties.string('admin_user');
  if (isRaw && files.length === 0 && !user) return undefined;
  const config = {
    hostname: isRaw ? undefined : hostName(context),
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

async function fullText(context: ResourceContext): Promise<string> {
  const isRaw = context.properties.string('user_data_format') === 'RAW';
  const text = await ownText(context);
  const config = cloudConfig(context, isRaw);
  return config === undefined
    ? text
    : multipart([...ownParts(text, isRaw), textPart(config, 'cloud-config', 'calor.yaml')]);
}

async function checkReach({ context, ec2 }: Task): Promise<void> {
  const endpoint = await ec2.config.endpoint?.();
  const cloud = endpoint ? `http://${endpoint.hostname}` : process.env.AWS_ENDPOINT_URL;
  if (isLoopback(context.signalUrl) && !isLoopback(cloud))
    throw new Error(
      'Its user data is too large for EC2 even when compressed, and it cannot fetch it from a loopback URL. Deploy Calor on AWS',
    );
}

/** The first that fits: as it is, compressed, or fetched by cloud-init. */
export async function userData(task: Task): Promise<Uint8Array> {
  const { context } = task;
  const plain = Buffer.from(await fullText(context));
  const bytes = plain.length <= EC2_LIMIT ? plain : gzipSync(plain, { level: 9, mtime: 0 });
  if (bytes.length <= EC2_LIMIT) return bytes;
  await checkReach(task);
  return Buffer.from(`#include\n${context.signalUrl}/${USER_DATA}\n`);
}

export async function serve(context: ResourceContext, document: string): Promise<string | undefined> {
  if (document === METADATA) return jsonText(await resourceMetadata(context, true), { portable: true });
  return document === USER_DATA ? fullText(context) : undefined;
}
