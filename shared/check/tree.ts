// What all the stacks of one tree share, and how a template becomes a StackDefinition.
import { bindParameter, bindParameters } from '../definition/bind.ts';
import { compileTemplate } from '../definition/compile.ts';
import type { Answers } from '../definition/lookups.ts';
import type { Plugins } from '../definition/plugins.ts';
import type { DefinitionParts } from '../definition/stack-definition.ts';
import type { SyntaxNode } from '../syntax/syntax.ts';
import { missingFile, type Files } from '../template/files.ts';
import type { CloudLocation } from '../template/format.ts';
import type { Template } from '../template/template.ts';
import {
  Diagnostics,
  mistake,
  TemplateError,
  type Diagnostic,
  type Position,
} from '../values/diagnostics.ts';
import { UNKNOWN } from '../values/values.ts';
import type { Expanded, Unexpanded } from './expansions.ts';
import { WeakCache } from './weak-cache.ts';

export interface Compiled {
  /** Absent if a mistake stopped the reading. */
  readonly template?: Template;
  readonly diagnostics: readonly Diagnostic[];
  /** The parameters whose values shaped the template. */
  readonly shapedBy: readonly string[];
  /** Where it is deployed shaped it too. */
  readonly readsLocation?: boolean;
}

export interface CompileCache {
  get(key: string): Compiled | undefined;
  set(key: string, compiled: Compiled): unknown;
}

export interface Tree {
  readonly plugins: Plugins;
  readonly files: Files;
  readonly cache: CompileCache;
  readonly maxDepth: number;
  /** When deploying for real: the clouds that the host has. Any other is refused. */
  readonly connected?: ReadonlySet<string>;
  /** The clouds that will review its plan, and so check their constraints. */
  readonly reviewers?: ReadonlySet<string>;
  /** In a check. A running stack has only the expansions that are pinned among its files. */
  readonly expansionOf?: (wanted: Unexpanded) => Expanded;
  /** The location of another region; throws if stacks cannot be put there. */
  locate(region: string): CloudLocation;
}

/** A stack's definition as data: everything but its identity and its files. */
export interface StackSpec extends Pick<
  DefinitionParts,
  'template' | 'environment' | 'parameters' | 'location' | 'parent' | 'secretSources'
> {
  /** The template's text; a generated one has none. */
  readonly source?: string;
  /** What a transform made of it, as JSON. It lacks the defaults of hidden parameters. */
  readonly processed?: string;
  /** Values from outside the stack, as they were when it was defined. */
  readonly pinned?: Answers;
}

export interface Source {
  readonly file: string;
  readonly text: string;
  /**
   * @internal A stack was deployed from it by Heat or by Calor 0.1, which read `1.10` as 1.1 and passed over
   * some mistakes. It is read that way until it is sent again, so that the stack keeps its values.
   */
  readonly legacy?: boolean;
}

/** Without `given`, a template whose structure depends on parameters or on its location sees them as unknown. */
export function compile(
  plugins: Plugins,
  source: Omit<Source, 'text'> & { readonly text: string | SyntaxNode },
  given?: Pick<StackSpec, 'environment' | 'location'>,
): Compiled {
  const diagnostics = new Diagnostics(source.legacy);
  const shapedBy: string[] = [];
  let readsLocation = false;
  const template = diagnostics.attempt(() =>
    compileTemplate(source, plugins, diagnostics, {
      parameter(schema) {
        shapedBy.push(schema.name);
        const setting = given && bindParameter(schema, given.environment, plugins, new Diagnostics());
        return setting ?? { value: UNKNOWN };
      },
      location() {
        readsLocation = true;
        return given?.location;
      },
    }),
  );
  return { template, diagnostics: diagnostics.list, shapedBy, readsLocation };
}

/** One `calor up` checks the same text three times: as it gathers the files, for the plan and for the request. */
const recent = new WeakMap<Plugins, CompileCache>();

export function compileSource(plugins: Plugins, source: Source): Compiled {
  const cache = recent.get(plugins) ?? new WeakCache<Compiled>();
  const key = JSON.stringify([source.file, source.legacy === true]) + source.text;
  const compiled = cache.get(key) ?? compile(plugins, source);
  cache.set(key, compiled);
  recent.set(plugins, cache);
  return compiled;
}

export function sourceOf({ files }: Tree, file: string, at: Position): Source {
  const text = files.text(file);
  if (text === undefined) throw missingFile('template', file, at);
  return { file, text, legacy: files.isLegacy(file) };
}

/** Compiles each distinct file once. */
export function compileFile(tree: Tree, file: string, at: Position): Compiled {
  const key = `${tree.files.digest(file)} ${file}`;
  let compiled = tree.cache.get(key);
  if (!compiled) tree.cache.set(key, (compiled = compileSource(tree.plugins, sourceOf(tree, file, at))));
  return compiled;
}

export function templateOf({ template, diagnostics }: Compiled): Template {
  if (!template) throw new TemplateError(diagnostics);
  return template;
}

/** Gives a compiled template its parameters. Mistakes, its own too, are added to `diagnostics`. */
export function specOf(
  plugins: Plugins,
  compiled: Compiled,
  parts: Omit<StackSpec, 'template' | 'parameters'>,
  { diagnostics, needsValues }: { diagnostics: Diagnostics; needsValues: boolean },
): StackSpec {
  const first = templateOf(compiled);
  if (first.isUnexpanded)
    throw mistake('unexpanded', 'The template has a transform that has not run', {
      file: first.file,
      line: 1,
      column: 1,
    });
  const isShaped = (compiled.shapedBy.length > 0 || compiled.readsLocation) && parts.source !== undefined;
  const final = isShaped
    ? compile(plugins, { file: first.file, text: parts.source, legacy: !first.strict }, parts)
    : compiled;
  const template = templateOf(final);
  diagnostics.add(final.diagnostics);
  const parameters = bindParameters(template, parts.environment, plugins, diagnostics, needsValues);
  return { ...parts, template, parameters };
}
