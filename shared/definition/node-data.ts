import type { Marked } from '../values/marks.ts';
import { jsonText } from '../values/text.ts';
import type { Value } from '../values/values.ts';

export type Action =
  | 'INIT'
  | 'CREATE'
  | 'UPDATE'
  | 'DELETE'
  | 'ROLLBACK'
  | 'SUSPEND'
  | 'RESUME'
  | 'CHECK'
  | 'ADOPT'
  | 'SNAPSHOT'
  | 'RESTORE';

export type Status = 'IN_PROGRESS' | 'COMPLETE' | 'FAILED';

/** A value, or the reason why there is none. */
export type Datum = Marked<Value> | { readonly error: string };

/** What a step knows of one resource. Whatever is absent is not known yet. */
export interface NodeData {
  readonly name: string;
  readonly action: Action;
  readonly status: Status;
  readonly referenceId?: Datum;
  readonly attributeNames: readonly string[];
  /** By name, or by `attributeKey` where a path changes what an attribute means. */
  readonly attributes: ReadonlyMap<string, Datum>;
}

export function attributeKey(name: string, path: readonly Value[]): string {
  return `\0${jsonText([name, ...path])}`;
}
