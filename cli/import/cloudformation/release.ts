// How to have CloudFormation let go of the resources without deleting them.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Diagnostics, isTemplateError, type Position } from '../../../shared/values/diagnostics.ts';
import { normalizeText, readDocument } from '../../../shared/syntax/document.ts';
import { nodeValue, type SyntaxNode } from '../../../shared/syntax/syntax.ts';
import { shellWord } from '../../common/format.ts';
import { stacksIn } from '../tree.ts';
import type { SourceStack } from './source.ts';

const POLICY = 'DeletionPolicy';
const CAPABILITIES = ['CAPABILITY_NAMED_IAM', 'CAPABILITY_AUTO_EXPAND'];

function resourcesIn(text: string): SyntaxNode[] {
  const root = readDocument('template', text, new Diagnostics());
  const section = root.kind === 'map' ? root.entries.get('Resources')?.node : undefined;
  return section?.kind === 'map' ? [...section.entries.values()].map(({ node }) => node) : [];
}

function isRetained(resource: SyntaxNode): boolean {
  const policy = resource.kind === 'map' ? resource.entries.get(POLICY)?.node : undefined;
  return policy !== undefined && !policy.tag && nodeValue(policy) === 'Retain';
}

/**
 * The template with `DeletionPolicy: Retain` on every resource; `undefined` if that cannot be done for certain.
 * It edits the text, since writing the template out afresh could respell a value and so change a resource.
 */
export function retainingAll(template: string): string | undefined {
  const lines = normalizeText(template).split('\n');
  const edits: { at: Position; change: (rest: string) => string }[] = [];
  for (const resource of resourcesIn(template).filter((node) => !isRetained(node))) {
    if (resource.kind !== 'map') return undefined;
    const [policy, type] = [resource.entries.get(POLICY)?.node, resource.entries.get('Type')];
    const isFlow = lines[resource.at.line - 1]?.[resource.at.column - 1] === '{';
    if (policy) edits.push({ at: policy.at, change: (rest) => rest.replace(/^(["']?)\w+/, '$1Retain') });
    else if (type) {
      const added = isFlow
        ? `"${POLICY}": "Retain", `
        : `${POLICY}: Retain\n${' '.repeat(type.at.column - 1)}`;
      edits.push({ at: type.at, change: (rest) => added + rest });
    }
  }
  for (const { at, change } of edits.sort((a, b) => b.at.column - a.at.column)) {
    const line = lines[at.line - 1] ?? '';
    lines[at.line - 1] = line.slice(0, at.column - 1) + change(line.slice(at.column - 1));
  }
  const edited = lines.join('\n');
  try {
    return resourcesIn(edited).every(isRetained) ? edited : undefined;
  } catch (error) {
    if (isTemplateError(error)) return undefined;
    throw error;
  }
}

/** Writes each stack's template, as it is and retaining everything. Gives the steps to follow. */
export async function writeRelease(top: SourceStack, folder: string, region: string): Promise<string[]> {
  const aws = (...words: string[]): string =>
    `  ${['aws', 'cloudformation', ...words, '--region', region].map(shellWord).join(' ')}`;
  const steps: string[] = [];
  await mkdir(folder, { recursive: true });
  for (const { name, arn, file, template, isProtected } of stacksIn(top)) {
    const retaining = retainingAll(template);
    const path = join(folder, `retain-${file}`);
    await writeFile(join(folder, file), template);
    await writeFile(path, retaining ?? template);
    steps.push(
      '',
      ...(retaining ? [] : [`  # First edit ${path}: every resource needs "${POLICY}: Retain".`]),
      aws(
        'deploy',
        '--stack-name',
        name,
        '--template-file',
        path,
        '--no-execute-changeset',
        '--capabilities',
        ...CAPABILITIES,
      ),
      `  # Execute that change set if it changes only ${POLICY}, and wait for UPDATE_COMPLETE. Only then:`,
      ...(isProtected && arn === top.arn
        ? [aws('update-termination-protection', '--no-enable-termination-protection', '--stack-name', arn)]
        : []),
      aws('delete-stack', '--stack-name', arn),
      aws('wait', 'stack-delete-complete', '--stack-name', arn),
    );
  }
  return [
    `CloudFormation still manages these resources too. Deleting ${top.name} there as it is would delete them.`,
    'To release them, take these steps in order:',
    ...steps,
  ];
}
