// The answer to a validation: each template's parameters and the merged environment, with no hidden value.
import { environmentValue, maskedSettings } from '../../../shared/environment/write.ts';
import type { StackSpec } from '../../../shared/check/tree.ts';
import { encode } from '../../../shared/values/codec.ts';
import { summarize, type Diagnostic } from '../../../shared/values/diagnostics.ts';
import { isTemplateName } from '../../../shared/template/files.ts';
import { entriesOf, hiddenParameters, type ParameterSchema } from '../../../shared/template/template.ts';
import { marksOf, show, type Marks } from '../../../shared/values/marks.ts';
import { fromJs, isKnown, isMap, type PartialValue, type Value } from '../../../shared/values/values.ts';
import { pathKey } from './previews.ts';
import { CFN_TYPES, cfnConstraints, exact } from './schemas.ts';
import { NO_DESCRIPTION } from './stacks.ts';

function shown(value: PartialValue | undefined, marks: Marks | false | undefined): Value | undefined {
  if (value === undefined || value === null || !isKnown(value)) return undefined;
  return show(value, marks || undefined);
}

/** The same for nested stacks that validation takes for repeats, and looks into only once. */
function likeness(path: readonly string[], { template, source, environment }: StackSpec): string {
  return encode([
    path.length,
    source === undefined ? template : template.file,
    environmentValue(environment),
  ]);
}

/** Heat's validation does not look at values, nor into a nested stack's functions. */
function isAboutValues({ code, parents }: Diagnostic): boolean {
  const codes = ['missing-property', 'bad-property', 'bad-parameter', 'hidden-value', 'unknown-attribute'];
  return codes.includes(code) || (code === 'unknown-parameter' && parents !== undefined);
}

export class ValidationReport {
  /** By the `pathKey` of their parent stack, then by resource. */
  readonly #children = new Map<string, Map<string, StackSpec>>();
  /** A default is shared by every template, so a name that is hidden in one is masked in all. */
  readonly #hiddenNames = new Set<string>();
  /** By `likeness`, the path of one whose children are known. */
  readonly #checkedPaths = new Map<string, readonly string[]>();
  #tolerated: readonly Diagnostic[] = [];

  /** Whoever asks for nested stacks wants to learn which values to give, so as in Heat those may still be wrong. */
  tolerates(errors: readonly Diagnostic[], showNested: boolean): boolean {
    this.#tolerated = errors;
    return errors.every((error) => showNested && isAboutValues(error));
  }

  addChild(path: readonly string[], spec: StackSpec): void {
    const key = pathKey(path.slice(0, -1));
    const siblings = this.#children.get(key) ?? new Map<string, StackSpec>();
    this.#children.set(key, siblings.set(path.at(-1) ?? '', spec));
    this.noteHidden(hiddenParameters(spec.template));
  }

  body(top: StackSpec, showNested: boolean): object {
    this.noteHidden(hiddenParameters(top.template));
    return {
      ...this.#stack(top, showNested ? [] : undefined),
      Environment: this.#environment(top),
      Errors: this.#tolerated.length > 0 ? this.#tolerated.map(summarize) : undefined,
    };
  }

  noteHidden(names: readonly string[]): void {
    for (const name of names) this.#hiddenNames.add(name);
  }

  /** Where this stack's children were reported. */
  #checkedPath(path: readonly string[], spec: StackSpec): readonly string[] {
    const key = likeness(path, spec);
    if (this.#children.has(pathKey(path))) this.#checkedPaths.set(key, path);
    return this.#checkedPaths.get(key) ?? path;
  }

  /** With a `path`, its nested stacks too. */
  #stack(spec: StackSpec, path: readonly string[] | undefined): object {
    const { description = NO_DESCRIPTION, parameters, parameterGroups } = spec.template;
    const children = path && this.#children.get(pathKey(path));
    const nested = ([name, child]: [string, StackSpec]): [string, Value] => [
      name,
      fromJs({
        Type: child.parent?.type,
        ...this.#stack(child, this.#checkedPath([...(path ?? []), name], child)),
      }),
    ];
    return {
      Description: description,
      Parameters: new Map([...parameters].map(([name, schema]) => [name, this.#parameter(schema, spec)])),
      ParameterGroups: exact(parameterGroups),
      NestedParameters: children && new Map([...children].map(nested)),
    };
  }

  #parameter(schema: ParameterSchema, { environment }: StackSpec): Value {
    const { name, hidden } = schema;
    const given = environment.parameters.get(name);
    const sharedDefault = shown(environment.parameterDefaults.get(name)?.value, this.#hiddenNames.has(name));
    return fromJs({
      Type: schema.declaredType ?? CFN_TYPES[schema.type],
      Description: schema.description ?? '',
      NoEcho: String(hidden),
      Label: schema.label ?? name,
      Default: exact(sharedDefault ?? shown(schema.default, hidden)),
      Value: exact(shown(given?.value, hidden || marksOf(given))),
      Tags: exact(schema.tags),
      ...cfnConstraints(schema.constraints),
    });
  }

  #environment({ environment, template }: StackSpec): ReadonlyMap<string, PartialValue> {
    const written = new Map(
      environmentValue({
        ...environment,
        parameters: maskedSettings(
          new Map([...environment.parameters].filter(([, { keepsPrevious }]) => !keepsPrevious)),
          (name) => template.parameters.get(name)?.hidden === true,
        ),
        parameterDefaults: maskedSettings(environment.parameterDefaults, (name) =>
          this.#hiddenNames.has(name),
        ),
      }),
    );
    if (environment.encryptedParameterNames.length === 0) written.delete('encrypted_param_names');
    // Heat lists a type that names a file as mapped to itself.
    const files = entriesOf(template.resources).flatMap(({ type }) =>
      isTemplateName(type) ? [[type, type] as const] : [],
    );
    const registry = written.get('resource_registry');
    return written.set(
      'resource_registry',
      new Map<string, PartialValue>([...files, ...(isMap(registry) ? registry : [])]),
    );
  }
}
