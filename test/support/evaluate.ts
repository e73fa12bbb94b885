// Validates and evaluates templates offline.
import { setupFrom } from '../../shared/assembly.ts';
import { checkSubmission, filesInMemory } from '../../shared/check/submission.ts';
import { StackDefinition } from '../../shared/definition/stack-definition.ts';
import type { Settings } from '../../shared/engine/runtime/setup.ts';
import { entriesOf } from '../../shared/template/template.ts';
import { isTemplateError, TemplateError } from '../../shared/values/diagnostics.ts';
import { fromJs, type PartialValue, type ValueMap } from '../../shared/values/values.ts';

export interface Options extends Settings {
  files?: Record<string, string>;
  environment?: unknown;
  parameters?: Record<string, unknown>;
  /** Attributes of resources, as if they existed. A resource's reference ID is `id-NAME`. */
  attributes?: Record<string, Record<string, unknown>>;
  /** Whether every parameter needs a value. */
  deploying?: boolean;
}

const IDENTIFIER = { project: 'default', name: 'demo', id: '00000000-0000-4000-8000-000000000000' };
const standard = setupFrom();

function check(text: string, options: Options) {
  const setup = options.plugins || options.maxStackDepth || options.region ? setupFrom(options) : standard;
  const submission = {
    template: { file: 'top.yaml', text },
    files: new Map(Object.entries(options.files ?? {})),
    relative: true,
    environment: fromJs(options.environment),
    parameters: fromJs(options.parameters ?? {}) as ValueMap,
  };
  return {
    setup,
    submission,
    ...checkSubmission(setup, submission, IDENTIFIER, { deploying: options.deploying ?? false }),
  };
}

/** Errors and warnings. */
export function diagnose(text: string, options: Options = {}) {
  return check(text, options).diagnostics;
}

/** Throws a TemplateError if the template is refused. */
export function definitionOf(text: string, options: Options = {}) {
  const { setup, submission, spec, diagnostics } = check(text, options);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (!spec || errors.length > 0) throw new TemplateError(errors);
  const files = filesInMemory(submission.files, true);
  const stack = new StackDefinition({ ...spec, identifier: IDENTIFIER, plugins: setup.plugins, files });
  for (const [name, values] of Object.entries(options.attributes ?? {})) {
    stack.setResourceData({
      name,
      action: 'CREATE',
      status: 'COMPLETE',
      referenceId: { value: `id-${name}` },
      attributeNames: Object.keys(values),
      attributes: new Map(Object.entries(values).map(([key, value]) => [key, { value: fromJs(value) }])),
    });
  }
  return stack;
}

/** Each output's value, or the TemplateError that computing it throws. */
export function outputsOf(text: string, options: Options = {}) {
  const stack = definitionOf(text, options);
  const outputs = new Map<string, PartialValue | TemplateError>();
  for (const { name, value, condition } of entriesOf(stack.template.outputs)) {
    try {
      outputs.set(
        name,
        condition && stack.condition(condition) === false ? null : stack.evaluate(value).value,
      );
    } catch (error) {
      if (!isTemplateError(error)) throw error;
      outputs.set(name, error);
    }
  }
  return outputs;
}
