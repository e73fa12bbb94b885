// Reads a stack and its nested stacks from Heat.
import pMap from 'p-map';
import * as v from 'valibot';
import { segment } from '../../../shared/builtins/openstack/client/client.ts';
import { unlessMissing } from '../../../shared/builtins/openstack/client/errors.ts';
import { readEnvironment } from '../../../shared/environment/read.ts';
import { followRegistry } from '../../../shared/environment/registry.ts';
import { valueNode } from '../../../shared/syntax/syntax.ts';
import { Diagnostics } from '../../../shared/values/diagnostics.ts';
import { compareText, jsonText } from '../../../shared/values/text.ts';
import { EMPTY_MAP, isMap, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { member, readAll, resourceReply } from '../../common/replies.ts';
import { pathOf, type Heat, type HeatStackReply } from './client.ts';

/** For each stack of the tree. */
export const CONCURRENT_CALLS = 4;
const REMOTE_STACK = 'OS::Heat::Stack';

const heatResource = v.object({ ...resourceReply.entries, creation_time: v.nullish(v.string(), '') });

export interface SourceResource {
  readonly name: string;
  /** `parent/child`, from the top stack. */
  readonly path: string;
  readonly url: string;
  /** As its template has it. */
  readonly type: string;
  /** What the registry leads to: a type, or the name of a template. */
  readonly implementation: string;
  readonly status: string;
  /** Empty for one that stands for nothing, such as a wait condition. */
  readonly physicalId: string;
  readonly isNested: boolean;
}

export interface SourceStack {
  readonly reply: HeatStackReply;
  readonly url: string;
  readonly template: ValueMap;
  readonly environment: ValueMap;
  /** Oldest first. */
  readonly resources: readonly SourceResource[];
  /** By resource. One that Heat no longer has is left out. */
  readonly nested: ReadonlyMap<string, SourceStack>;
}

export function mapAt(value: Value, ...keys: string[]): ValueMap {
  const found = member(value, ...keys);
  return isMap(found) ? found : EMPTY_MAP;
}

async function readStack(heat: Heat, reply: HeatStackReply, parents: string): Promise<SourceStack> {
  const url = pathOf(reply);
  const [template = null, environment = null, listed = null] = await Promise.all(
    ['template', 'environment', 'resources'].map((part) => heat.get(`${url}/${part}`)),
  );
  const file = 'environment';
  const content = valueNode(environment, { file, line: 1, column: 1 });
  const { registry } = readEnvironment({ file, content, legacy: true }, (name) => name, new Diagnostics());
  const replies = readAll(heatResource, member(listed, 'resources')).sort(
    (a, b) => compareText(a.creation_time, b.creation_time) || compareText(a.resource_name, b.resource_name),
  );
  const resources = replies.map(({ resource_name: name, resource_type: type, links, ...rest }) => {
    const implementation = followRegistry(registry, type, name).at(-1)?.to ?? type;
    return {
      name,
      path: parents + name,
      url: `${url}/resources/${segment(name)}`,
      type,
      implementation,
      status: rest.resource_status,
      physicalId: rest.physical_resource_id,
      isNested: implementation === REMOTE_STACK || links.some(({ rel }) => rel === 'nested'),
    };
  });
  const child = async ({ name, path, physicalId }: SourceResource): Promise<[string, SourceStack][]> => {
    const found = physicalId && (await heat.find('id', physicalId));
    const own = found && (await heat.stack(found).catch(unlessMissing));
    return own ? [[name, await readStack(heat, own, `${path}/`)]] : [];
  };
  const parentsOfStacks = resources.filter(({ isNested }) => isNested);
  const nested = new Map((await pMap(parentsOfStacks, child, { concurrency: CONCURRENT_CALLS })).flat());
  return { reply, url, template: mapAt(template), environment: mapAt(environment), resources, nested };
}

export async function readSource(heat: Heat, nameOrId: string): Promise<SourceStack> {
  const url = (await heat.find('stack_name', nameOrId)) ?? (await heat.find('id', nameOrId));
  if (url === undefined) throw new Error(`Heat has no stack ${nameOrId} in this project`);
  const reply = await heat.stack(url);
  if (reply.parent) throw new Error(`${nameOrId} is a nested stack. Name its top stack`);
  return readStack(heat, reply, '');
}

/** Those of the whole tree, by name. */
export async function readFiles(heat: Heat, { url }: SourceStack): Promise<Map<string, string>> {
  const files = [...mapAt(await heat.get(`${url}/files`))];
  return new Map(files.map(([name, file]) => [name, typeof file === 'string' ? file : jsonText(file)]));
}
