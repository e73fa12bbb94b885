// Reads a stack and its nested stacks from CloudFormation.
import {
  DescribeStacksCommand,
  GetTemplateCommand,
  paginateListStackResources,
  type CloudFormationClient,
  type Stack,
} from '@aws-sdk/client-cloudformation';
import type { StackDefinition } from '../../../shared/definition/stack-definition.ts';
import type { Setup } from '../../../shared/check/submission.ts';
import { CFN_HANDLE } from '../../../shared/builtins/common/waiting/signals.ts';
import { Diagnostics } from '../../../shared/values/diagnostics.ts';
import { entriesOf, expressionsOf } from '../../../shared/template/template.ts';
import { isMap } from '../../../shared/values/values.ts';
import { definitionOf } from '../definition.ts';
import { checkProtectionsSurvive } from './protections.ts';

const NESTED = 'AWS::CloudFormation::Stack';
const CUSTOM = /^Custom::|^AWS::CloudFormation::CustomResource$/;
const AT_REST = /^(?:CREATE|UPDATE|IMPORT|UPDATE_ROLLBACK|IMPORT_ROLLBACK)_COMPLETE$/;
/** What CloudFormation shows for a NoEcho parameter. */
const HIDDEN = /^\*{4,}$/;

export interface SourceStack {
  readonly name: string;
  readonly arn: string;
  /** The name of a file that holds its template. */
  readonly file: string;
  readonly template: string;
  /** Less the hidden ones. */
  readonly parameters: ReadonlyMap<string, string>;
  readonly hidden: readonly string[];
  readonly outputs: ReadonlyMap<string, string>;
  readonly physicalIds: ReadonlyMap<string, string>;
  /** The resources that are things on AWS, which another stack could have claimed. */
  readonly claimable?: ReadonlySet<string>;
  /** By resource. */
  readonly nested: ReadonlyMap<string, SourceStack & { readonly url: string }>;
  readonly isProtected: boolean;
  /** What will not be the same in Calor. */
  readonly warnings: readonly string[];
}

async function describe(client: CloudFormationClient, StackName: string): Promise<Stack> {
  const [stack] = (await client.send(new DescribeStacksCommand({ StackName }))).Stacks ?? [];
  if (!stack) throw new Error(`CloudFormation has no stack ${StackName}`);
  if (!AT_REST.test(stack.StackStatus ?? ''))
    throw new Error(
      `The stack ${stack.StackName} is ${stack.StackStatus}. Only a complete one can be imported`,
    );
  return stack;
}

async function physicalIdsOf(client: CloudFormationClient, StackName: string): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for await (const { StackResourceSummaries = [] } of paginateListStackResources({ client }, { StackName })) {
    for (const { LogicalResourceId: name, PhysicalResourceId: id } of StackResourceSummaries)
      if (name && id) ids.set(name, id);
  }
  return ids;
}

type Facts = Pick<SourceStack, 'name' | 'arn' | 'file' | 'template' | 'parameters' | 'physicalIds'>;

/** CloudFormation does not tell what a provider answered, and a null in its place could do harm later. */
function checkCustomAttributes(definition: StackDefinition, { name, physicalIds }: Facts): void {
  const users = entriesOf(definition.template.resources).filter((resource) => physicalIds.has(resource.name));
  const references = users
    .flatMap(expressionsOf)
    .flatMap((part) => definition.references(part, new Diagnostics()));
  const lost = references.find(
    ({ resource, attribute }) =>
      attribute && CUSTOM.test(definition.template.resources.get(resource)?.type ?? ''),
  );
  if (!lost) return;
  throw new Error(
    `${name} reads ${lost.resource}.${lost.attribute}, which CloudFormation does not give out for a custom resource. ` +
      'Update the stack there to use the value itself, and import it again',
  );
}

function warningsOf(
  definition: StackDefinition,
  { name, template }: Facts,
  { Tags = [], RoleARN }: Stack,
): string[] {
  const handles = entriesOf(definition.template.resources).filter(({ type }) => type === CFN_HANDLE);
  return [
    ...(template.includes('AWS::StackId') ? ['AWS::StackId has another value in Calor'] : []),
    ...(Tags.length > 0 ? ['its own tags are not passed on to the resources that Calor makes'] : []),
    ...(RoleARN ? [`Calor acts with its own credentials, not as ${RoleARN}`] : []),
    ...handles.map((handle) => `the handle ${handle.name} has another URL in Calor`),
  ].map((warning) => `${name}: ${warning}`);
}

async function readStack(client: CloudFormationClient, setup: Setup, stack: Stack): Promise<SourceStack> {
  const { StackName: name = '', StackId: arn = '', Parameters = [], Outputs = [] } = stack;
  const [{ TemplateBody: template = '' }, physicalIds] = await Promise.all([
    client.send(new GetTemplateCommand({ StackName: arn, TemplateStage: 'Processed' })),
    physicalIdsOf(client, arn),
  ]);
  const given = Parameters.map(
    ({ ParameterKey = '', ParameterValue = '' }) => [ParameterKey, ParameterValue] as const,
  );
  const file = `${name.replace(/[^\w-]/g, '_')}.${template.trimStart().startsWith('{') ? 'json' : 'yaml'}`;
  const parameters = new Map(given.filter(([, value]) => !HIDDEN.test(value)));
  const facts = { name, arn, file, template, parameters, physicalIds };
  const diagnostics = new Diagnostics();
  const known = { name, source: { file, text: template }, parameters, references: physicalIds };
  const definition = definitionOf(setup, known, diagnostics);
  diagnostics.throwIfErrors();
  checkCustomAttributes(definition, facts);
  await checkProtectionsSurvive(client, stack);
  const nested = new Map<string, SourceStack & { url: string }>();
  for (const resource of entriesOf(definition.template.resources)) {
    const id = physicalIds.get(resource.name);
    if (resource.type !== NESTED || id === undefined) continue;
    const properties = resource.properties && definition.evaluate(resource.properties).value;
    const url = isMap(properties) ? properties.get('TemplateURL') : undefined;
    if (typeof url !== 'string')
      throw new Error(`The TemplateURL of ${resource.name} in ${name} cannot be worked out`);
    nested.set(resource.name, { ...(await readStack(client, setup, await describe(client, id))), url });
  }
  const claimable = entriesOf(definition.template.resources).filter(
    ({ type }) => setup.plugins.resources.get(type)?.needsCloud && !CUSTOM.test(type),
  );
  return {
    ...facts,
    claimable: new Set(claimable.map((resource) => resource.name)),
    hidden: given.flatMap(([key]) => (parameters.has(key) ? [] : key)),
    outputs: new Map(Outputs.map(({ OutputKey = '', OutputValue = '' }) => [OutputKey, OutputValue])),
    nested,
    isProtected: stack.EnableTerminationProtection === true,
    warnings: warningsOf(definition, facts, stack),
  };
}

export async function readSource(
  client: CloudFormationClient,
  setup: Setup,
  name: string,
): Promise<SourceStack> {
  const stack = await describe(client, name);
  if (stack.RootId) throw new Error(`${name} is a nested stack. Import its top stack, ${stack.RootId}`);
  return readStack(client, setup, stack);
}
