import { compileTemplate } from '../../shared/definition/compile.ts';
import { setupFrom } from '../../shared/assembly.ts';
import { StackDefinition } from '../../shared/definition/stack-definition.ts';
import { EMPTY_ENVIRONMENT } from '../../shared/environment/environment.ts';
import { Diagnostics, isTemplateError, mistake } from '../../shared/values/diagnostics.ts';
import type { Expression } from '../../shared/template/expression.ts';
import { parameterValue } from '../../shared/template/parameters.ts';
import { fromJs, isKnown, type Value } from '../../shared/values/values.ts';
import { FILES, outputName, RESOURCE_VALUES, templateText, type Outcome } from './fixture.ts';

const { plugins } = setupFrom();

export interface Loaded {
  /** None of its resources has data yet. */
  readonly stack: StackDefinition;
  readonly output: Expression;
}

/** Throws a `TemplateError` if the template is refused. */
export function load(version: string, expression: Value): Loaded {
  const diagnostics = new Diagnostics();
  const source = { file: 'generated.json', text: templateText(version, [expression]) };
  const template = compileTemplate(source, plugins, diagnostics);
  const settings = [...template.parameters].map(
    ([name, schema]) => [name, { value: parameterValue(schema, schema.default ?? null, new Map()) }] as const,
  );
  const stack = new StackDefinition({
    template,
    plugins,
    environment: EMPTY_ENVIRONMENT,
    parameters: new Map(settings),
    identifier: { project: 'project', name: 'stack', id: 'id' },
    location: { region: 'region', account: 'account', availabilityZones: [] },
    files: {
      relative: false,
      digest: (name) => FILES[name],
      text: (name) => FILES[name],
      isLegacy: () => false,
    },
    onMissingAttribute(_resource, attribute) {
      if (attribute !== 'value') throw mistake('unknown-attribute', `No attribute "${attribute}"`);
    },
  });
  const output = template.outputs.get(outputName(0))?.value;
  if (!output) throw new Error('The generated template has no output');
  stack.validate(output, diagnostics);
  for (const { resource, attribute = 'value', at } of stack.references(output, diagnostics)) {
    if (!stack.hasResource(resource)) diagnostics.error('unknown-resource', `No resource "${resource}"`, at);
    if (attribute !== 'value') diagnostics.error('unknown-attribute', `No attribute "${attribute}"`, at);
  }
  diagnostics.throwIfErrors();
  return { stack, output };
}

/** Gives these resources the data that they have once created. */
export function create(stack: StackDefinition, resources: Iterable<string>): void {
  for (const name of resources) {
    stack.setResourceData({
      name,
      action: 'CREATE',
      status: 'COMPLETE',
      referenceId: { value: name },
      attributeNames: ['value'],
      attributes: new Map([['value', { value: fromJs(RESOURCE_VALUES[name]) }]]),
    });
  }
}

export function askCalor(version: string, expression: Value): Outcome {
  let kind: 'refused' | 'error' = 'refused';
  try {
    const { stack, output } = load(version, expression);
    kind = 'error';
    create(stack, Object.keys(RESOURCE_VALUES));
    const { value } = stack.evaluate(output);
    if (!isKnown(value)) throw new Error('The result is not known, though every resource exists');
    return { kind: 'value', value };
  } catch (error) {
    if (!isTemplateError(error)) throw error;
    return { kind, message: error.diagnostics[0]?.message ?? '' };
  }
}
