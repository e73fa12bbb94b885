import { statSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { isUrl } from '../../shared/template/files.ts';
import { EVERY_LEVEL } from '../common/api.ts';
import { markedIf } from '../common/format.ts';
import { dotLines, mermaidLines, type GraphNode } from '../graph/graph.ts';
import { withInputs, type InputOptions } from '../common/options.ts';
import { stepsTo } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { pathKey } from '../common/tree.ts';

const FORMATS = { mermaid: mermaidLines, dot: dotLines };

interface Options extends InputOptions {
  readonly format: keyof typeof FORMATS;
}

function isTemplate(subject: string): boolean {
  if (subject === '-' || isUrl(subject) || /\.(?:ya?ml|json|template)$/.test(subject)) return true;
  return statSync(subject, { throwIfNoEntry: false })?.isFile() ?? false;
}

async function ofTemplate(session: Session, template: string, options: Options): Promise<GraphNode[]> {
  const [{ Bundle }, { templateGraph }] = await Promise.all([
    import('../common/bundle.ts'),
    import('../graph/template.ts'),
  ]);
  return templateGraph(await new Bundle(session, template, options).outline());
}

async function ofStack(
  session: Session,
  name: string,
  { environment, parameter }: Options,
): Promise<GraphNode[]> {
  if (environment || parameter)
    throw new Error(`-e and -P are for a template, and there is no file "${name}"`);
  const listed = await (await session.stackToRead(name)).resources(EVERY_LEVEL);
  const nodes = listed.map((resource) => ({
    resource_path: stepsTo(resource),
    type: resource.resource_type,
    status: resource.resource_status,
    requires: [] as string[],
  }));
  const byPath = new Map(nodes.map((node) => [pathKey(node.resource_path), node]));
  for (const { resource_path = [], resource_name, required_by } of listed) {
    for (const dependent of required_by)
      byPath.get(pathKey([...resource_path.slice(0, -1), dependent]))?.requires.push(resource_name);
  }
  return nodes;
}

async function graph(session: Session, subject: string, options: Options): Promise<void> {
  const nodes = await (isTemplate(subject) ? ofTemplate : ofStack)(session, subject, options);
  const title = markedIf(session.isSimulated, subject);
  session.report(nodes, FORMATS[options.format](title, nodes));
}

export function addGraph(program: Command, withSession: WithSession): void {
  withInputs(program.command('graph <name-or-template>'))
    .description("print a stack's dependency graph, or a template's, offline")
    .addOption(
      new Option('--format <format>', 'the language').choices(Object.keys(FORMATS)).default('mermaid'),
    )
    .action(withSession(graph));
}
