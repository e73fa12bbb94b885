import type { FunctionPlugin } from '../../../plugin.ts';
import { collectionFunctions } from './collections.ts';
import { conditionFunctions } from './conditions.ts';
import { lookupFunctions } from './lookups.ts';
import { makeUrl } from './make-url.ts';
import { repeat } from './repeat.ts';
import { stringFunctions } from './strings.ts';
import { yaql } from './yaql.ts';

export const hotFunctions: FunctionPlugin[] = [
  ...lookupFunctions,
  ...stringFunctions,
  ...collectionFunctions,
  ...conditionFunctions,
  repeat,
  makeUrl,
  yaql,
];
