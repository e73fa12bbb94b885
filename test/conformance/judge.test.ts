import { expect, test } from 'vitest';
import { parseJson } from '../../shared/syntax/json.ts';
import type { ValueMap } from '../../shared/values/values.ts';
import { faultOf } from './cases.ts';

const REFUSED = '{"result": "refused", "http": 400}';
const map = (json: string) => parseJson(json) as ValueMap;

test.each([
  ['{}', '{"a": [1]}', '{"a": [1.0]}', true],
  ['{}', '{"a": [1]}', '{"a": [true]}', false],
  ['{}', '{"a": 9007199254740993}', '{"a": 9007199254740992}', false],
  ['{}', '{"a": null}', '{"b": null}', false],
  ['{}', '{"result": "CREATE_FAILED"}', REFUSED, false],
  ['{"may_refuse": true}', '{"result": "CREATE_FAILED"}', REFUSED, true],
  ['{"may_refuse": true, "mentions": ["absent"]}', '{}', REFUSED, false],
  ['{"mentions": ["CAUSE"]}', REFUSED, REFUSED, true],
  ['{"instead": {"because": "a bug", "result": "ok"}}', REFUSED, '{"result": "ok"}', true],
  ['{"instead": {"because": "a bug", "result": "ok"}}', REFUSED, REFUSED, false],
])('the step %s, recorded as %s and seen as %s, conforms: %s', (step, recorded, seen, conforms) => {
  expect(faultOf(map(step), map(recorded), { seen: map(seen), text: 'the cause' }) === undefined).toBe(
    conforms,
  );
});
