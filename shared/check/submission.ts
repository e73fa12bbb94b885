// From what a user sends to a checked definition of the top stack.
import type { Plugins } from '../definition/plugins.ts';
import { EMPTY_ENVIRONMENT, type Environment, type Setting } from '../environment/environment.ts';
import { mergeEnvironments, overlay, overlayRules } from '../environment/merge.ts';
import { readEnvironment } from '../environment/read.ts';
import { checkShadowed } from '../environment/registry.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import { isUrl, joinReference, watchFiles, type Files } from '../template/files.ts';
import type { Location, StackIdentifier } from '../template/format.ts';
import { LIMITS } from '../values/limits.ts';
import { partOf, spellingOf } from '../values/spelling.ts';
import { valueNode, type SyntaxNode } from '../syntax/syntax.ts';
import type { ParameterSchema } from '../template/template.ts';
import type { Value, ValueMap } from '../values/values.ts';
import { expandedSpecOf, notExpanded, pinnedExpansion } from './expansions.ts';
import { tidyDiagnostics, withoutSecrets } from './report.ts';
import { warnOfUnusedParameters } from './template-checks.ts';
import { compileSource, type StackSpec, type Compiled, type Source, type Tree } from './tree.ts';
import { validateTree, type Validation, type ValidationOptions } from './validate.ts';

/** The names that diagnostics give to a template and an environment that were sent without one. */
export const UNNAMED_TEMPLATE = '<template>';
export const UNNAMED_ENVIRONMENT = '<environment>';

export interface Submission {
  readonly template: Source;
  /** By name: provider templates, environment files and whatever `get_file` reads. */
  readonly files: ReadonlyMap<string, string>;
  /** Whether the names are paths that references are relative to. Otherwise a reference is a name. */
  readonly relative: boolean;
  /** The files that are legacy ones: see `Source`. */
  readonly legacyFiles?: ReadonlySet<string>;
  /** Text or a map. As in Heat, `environmentFiles` displace it. */
  readonly environment?: Value;
  readonly environmentFiles?: readonly string[];
  /** These win over every environment. */
  readonly parameters?: ValueMap;
  /** What a PATCH builds on: the stack's environment, less the parameters in `clearParameters`. */
  readonly base?: Environment;
  readonly clearParameters?: readonly string[];
  /** The values that the stack has, for a parameter file that asks to keep one. */
  readonly previous?: ReadonlyMap<string, Setting>;
  /** What transforms gave for an earlier request, and need not be asked again. */
  readonly expansions?: ReadonlyMap<string, string>;
}

export interface Setup extends Pick<Tree, 'maxDepth' | 'locate' | 'connected' | 'reviewers' | 'expansionOf'> {
  readonly plugins: Plugins;
  readonly location: Location;
}

export interface Checked extends Validation {
  /** Absent if the top template could not be read. */
  readonly spec?: StackSpec;

  /** Files that were needed and not there. */
  readonly missingFiles: readonly string[];
  /** Some template of the tree has a transform that has not run. */
  readonly isUnexpanded: boolean;
}

export function filesInMemory(
  texts: ReadonlyMap<string, string>,
  relative: boolean,
  legacy?: ReadonlySet<string>,
): Files {
  return {
    relative,
    isLegacy: (name) => legacy?.has(name) === true,
    digest: (name) => (texts.has(name) ? 'in memory' : undefined),
    text: (name) => texts.get(name),
  };
}

export function checkSubmission(
  setup: Setup,
  submission: Submission,
  identifier: StackIdentifier,
  options: ValidationOptions,
): Checked {
  const diagnostics = new Diagnostics();
  const seen = new Map<string, string | null>();
  const files = watchFiles(
    filesInMemory(submission.files, submission.relative, submission.legacyFiles),
    seen,
  );
  const tree: Tree = {
    expansionOf: (wanted) => pinnedExpansion(files, wanted) ?? notExpanded(wanted, options.deploying),
    ...setup,
    files,
    cache: new Map<string, Compiled>(),
  };
  let spec: StackSpec | undefined;
  let complete = true;
  let clouds: ReadonlySet<string> = new Set();
  if (isWithinLimits(submission, diagnostics)) {
    const compiled = compileSource(setup.plugins, submission.template);
    const environment = environmentOf(
      submission,
      files,
      compiled.template?.parameters ?? new Map(),
      diagnostics,
    );
    if (options.deploying) checkNothingToKeep(environment, diagnostics);
    const parts = { source: submission.template.text, environment, location: setup.location };
    spec = diagnostics.attempt(() =>
      expandedSpecOf(tree, compiled, parts, { diagnostics, needsValues: options.deploying }),
    );
    if (spec) {
      const validation = validateTree(tree, spec, identifier, options);
      diagnostics.add(validation.diagnostics);
      ({ complete, clouds } = validation);
      // A transform may have used any of them.
      if (diagnostics.errors.length === 0 && !compiled.template?.isUnexpanded)
        warnOfUnusedParameters(spec.template, compiled.shapedBy, diagnostics);
    }
  }
  const tidied = tidyDiagnostics(diagnostics.list, (file) => textOf(submission, file), [
    UNNAMED_ENVIRONMENT,
    ...(submission.environmentFiles ?? []),
  ]);
  const missingFiles = [...seen].filter(([, digest]) => digest === null).map(([name]) => name);
  return {
    spec,
    diagnostics: withoutSecrets(tidied, spec?.parameters ?? new Map(), submission.template.file),
    complete,
    clouds,
    missingFiles,
    isUnexpanded: tidied.some(({ code }) => code === 'unexpanded'),
  };
}

export function textOf(
  { template, files, environment }: Pick<Submission, 'template' | 'files' | 'environment'>,
  file: string,
): string | undefined {
  if (file === UNNAMED_ENVIRONMENT) return typeof environment === 'string' ? environment : undefined;
  return file === template.file ? template.text : files.get(file);
}

function isWithinLimits({ template, files }: Submission, diagnostics: Diagnostics): boolean {
  const refuse = (problem: string, file = template.file): void =>
    diagnostics.error('limit', problem, { file, line: 1, column: 1 });
  let total = template.text.length;
  for (const [name, text] of files) {
    total += text.length;
    if (text.length > LIMITS.fileSize)
      refuse(`The file is past the limit of ${LIMITS.fileSize} characters`, name);
  }
  if (files.size > LIMITS.bundleFiles)
    refuse(`The template's files are past the limit of ${LIMITS.bundleFiles} files`);
  if (total > LIMITS.bundleSize)
    refuse(`The template and its files are past the limit of ${LIMITS.bundleSize} characters`);
  return diagnostics.errors.length === 0;
}

/** The environments that were sent, each on its own. */
export function readEnvironments(
  submission: Submission,
  files: Files,
  diagnostics: Diagnostics,
): Environment[] {
  const resolver =
    (referrer: string) =>
    (reference: string, withBase: string): string => {
      // Heat's clients apply base_url themselves, and send each file under the name that is left.
      if (!files.relative && (files.digest(reference) !== undefined || !(isUrl(referrer) || isUrl(withBase))))
        return reference;
      return joinReference(referrer, withBase);
    };
  let registry = EMPTY_ENVIRONMENT.registry;
  const read = (file: string, content: string | SyntaxNode, referrer: string): Environment => {
    const legacy = files.isLegacy(file);
    const one = readEnvironment({ file, content, legacy }, resolver(referrer), diagnostics);
    registry = overlayRules(registry, one.registry);
    if (!legacy) checkShadowed(one.registry, registry, diagnostics);
    return one;
  };
  const { environment = null, environmentFiles = [], template } = submission;
  if (environmentFiles.length === 0) {
    const file = UNNAMED_ENVIRONMENT;
    const content =
      typeof environment === 'string' ? environment : valueNode(environment, { file, line: 1, column: 1 });
    return [read(file, content, template.file)];
  }
  return environmentFiles.flatMap((file) => {
    const content = files.text(file);
    // That is what a failed export leaves, and every parameter would go back to its default.
    if (content?.trim() === '' && !files.isLegacy(file))
      diagnostics.error(
        'empty-file',
        'The environment file is empty',
        { file, line: 1, column: 1 },
        'If that is meant, write {} in it',
      );
    if (content !== undefined) return read(file, content, file);
    diagnostics.error('missing-file', `The environment file "${file}" is missing`);
    return [];
  });
}

function environmentOf(
  submission: Submission,
  files: Files,
  schemas: ReadonlyMap<string, ParameterSchema>,
  diagnostics: Diagnostics,
): Environment {
  const { base = EMPTY_ENVIRONMENT, clearParameters = [], parameters, previous } = submission;
  const kept = [...base.parameters].filter(([name]) => schemas.has(name) && !clearParameters.includes(name));
  const sent = mergeEnvironments(readEnvironments(submission, files, diagnostics), schemas, diagnostics);
  const merged = overlay({ ...base, parameters: new Map(kept) }, sent);
  const settings = new Map(merged.parameters);
  for (const [name, setting] of settings)
    if (setting.keepsPrevious) settings.set(name, previous?.get(name) ?? setting);
  for (const [name, value] of parameters ?? [])
    settings.set(name, { value, spelling: partOf(spellingOf(parameters), name) });
  return { ...merged, parameters: settings };
}

function checkNothingToKeep({ parameters }: Environment, diagnostics: Diagnostics): void {
  for (const [name, { keepsPrevious, at }] of parameters) {
    if (keepsPrevious)
      diagnostics.error(
        'missing-parameter',
        `Parameter "${name}" has UsePreviousValue, but no previous value`,
        at,
      );
  }
}
