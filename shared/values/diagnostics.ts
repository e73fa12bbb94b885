import { distance } from 'fastest-levenshtein';

export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A resource on the way from the top template to a nested one. */
export interface ParentStep {
  readonly resource: string;
  readonly at?: Position;
}

export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  /** A stable name for the kind of mistake, such as `unknown-property`. */
  readonly code: string;
  readonly message: string;
  readonly at?: Position;
  /** How to mend it. */
  readonly hint?: string;
  /** The text of the line that `at` names. */
  readonly sourceLine?: string;
  /** Outermost first. */
  readonly parents?: readonly ParentStep[];
}

/** Collects mistakes, so that one run reports them all. */
export class Diagnostics {
  readonly list: Diagnostic[] = [];

  /** `isLegacy` is for reading a legacy file: see `Source`. */
  constructor(readonly isLegacy = false) {}

  error(code: string, message: string, at?: Position, hint?: string): void {
    this.list.push({ severity: 'error', code, message, at, hint });
  }

  warn(code: string, message: string, at?: Position, hint?: string): void {
    this.list.push({ severity: 'warning', code, message, at, hint });
  }

  /** A mistake that Heat passes over. A legacy file is already deployed with it, so there it only warns. */
  misread(code: string, message: string, at?: Position, hint?: string): void {
    this[this.isLegacy ? 'warn' : 'error'](code, message, at, hint);
  }

  add(diagnostics: Iterable<Diagnostic>): void {
    for (const diagnostic of diagnostics) this.list.push(diagnostic);
  }

  /** Runs `work`, and collects a `TemplateError` in place of throwing it. */
  attempt<T>(work: () => T, at?: Position): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!isTemplateError(error)) throw error;
      this.add(error.diagnostics.map((found) => ({ ...found, at: found.at ?? at })));
      return undefined;
    }
  }

  get errors(): Diagnostic[] {
    return this.list.filter((diagnostic) => diagnostic.severity === 'error');
  }

  throwIfErrors(): void {
    const { errors } = this;
    if (errors.length > 0) throw new TemplateError(errors);
  }
}

// A plugin may carry its own copy of this module, which `instanceof` would not recognise.
const TEMPLATE_ERROR = Symbol.for('calor.template-error');

/** One or more mistakes in what the user wrote. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  readonly [TEMPLATE_ERROR] = true;

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(summarize).join('\n'));
  }
}

export function isTemplateError(error: unknown): error is TemplateError {
  return error instanceof Error && TEMPLATE_ERROR in error;
}

export function mistake(code: string, message: string, at?: Position, hint?: string): TemplateError {
  return new TemplateError([{ severity: 'error', code, message, at, hint }]);
}

export { messageOf } from './thrown.ts';

export function positionText(at: Position): string {
  return `${at.file}:${at.line}:${at.column}`;
}

/** A diagnostic on one line. */
export function summarize({ at, message, hint, parents = [] }: Diagnostic): string {
  const within = parents.length > 0 ? ` (in ${parents.map((step) => step.resource).join('/')})` : '';
  return `${at ? `${positionText(at)}: ` : ''}${message}${within}${hint ? `. ${hint}` : ''}`;
}

const LONGEST_SUGGESTED = 200;

/** "Did you mean ...?" when one of the candidates is close to `name`. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_SUGGESTED) return undefined;
  let best: string | undefined;
  let least = Math.min(4, Math.max(2, Math.floor(name.length / 3))) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= least || candidate === name) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < least && edits < name.length) [best, least] = [candidate, edits];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}
