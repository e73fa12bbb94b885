// What will not be the same in Calor.
import { HANDLES, SWIFT_HANDLE } from '../../../shared/builtins/common/waiting/signals.ts';
import type { Setup } from '../../../shared/check/submission.ts';
import { jsonText, someOf } from '../../../shared/values/text.ts';
import { equal, isList, isMap, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { member } from '../../common/replies.ts';
import { stacksIn } from '../tree.ts';
import { resourcesIn } from './checks.ts';
import { propertyReader, SERVER } from './servers.ts';
import type { SourceStack } from './source.ts';

const SIGNALLED = [...HANDLES, 'OS::Heat::ScalingPolicy'];
const ID_PARAMETER = /\{"(?:get_param|Ref)":\[?"(?:OS::stack_id|AWS::StackId)"/;

/** One whose template names its object in Swift goes on polling that. */
function pollingHeat(setup: Setup, stack: SourceStack): string[] {
  const propertyOf = propertyReader(setup, stack);
  const polls = (name: string): boolean => {
    const place = propertyOf(name, 'deployment_swift_data');
    const isNamed = isMap(place) && place.get('container') && place.get('object');
    const staysInSwift = isNamed && propertyOf(name, 'software_config_transport') === 'POLL_TEMP_URL';
    return propertyOf(name, 'user_data_format') === 'SOFTWARE_CONFIG' && !staysInSwift;
  };
  return stack.resources.flatMap(({ name, path, implementation }) =>
    implementation === SERVER && polls(name) ? path : [],
  );
}

export function warningsOf(setup: Setup, top: SourceStack): string[] {
  const ofType = (types: readonly string[]): string[] =>
    resourcesIn(top).flatMap(({ path, implementation }) => (types.includes(implementation) ? path : []));
  const readingId = stacksIn(top).filter(({ template }) => ID_PARAMETER.test(jsonText(template)));
  const warnings: [readonly string[], string][] = [
    [
      readingId.map(({ reply }) => reply.stack_name),
      "Stacks have new IDs in Calor, and what was made from OS::stack_id keeps Heat's",
    ],
    [ofType(SIGNALLED), 'Signal URLs are new in Calor, and servers and alarms still have the old ones'],
    [ofType([SWIFT_HANDLE]), 'Calor has the signals so far, but reads no more from these handles'],
    [
      stacksIn(top).flatMap((stack) => pollingHeat(setup, stack)),
      'Servers poll Heat for their deployments, so none that Calor runs will reach them until they are replaced',
    ],
  ];
  return warnings.flatMap(([names, warning]) => (names.length > 0 ? `${warning}: ${someOf(names)}` : []));
}

/** `theirs` is the list in Heat's reply. */
export function outputWarnings(theirs: Value, own: ValueMap): string[] {
  return (isList(theirs) ? theirs : []).flatMap((output) => {
    const key = member(output, 'output_key');
    const isSame = typeof key !== 'string' || equal(own.get(key) ?? null, member(output, 'output_value'));
    return isSame ? [] : `The output ${key} has another value than in Heat`;
  });
}
