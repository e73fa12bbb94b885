// The functions of rules that only an AWS account could answer. They stay unknown, with a warning.
import { notKnownYet, type FunctionCall, type FunctionPlugin } from '../../../plugin.ts';
import { asText, peek, writtenList } from '../../common/functions/arguments.ts';
import { AWS_ONLY } from './dialects.ts';

function accountLookup(
  name: string,
  description: string,
  validate: (call: FunctionCall) => unknown,
): FunctionPlugin {
  return {
    names: [name],
    description: `${description} It needs an account, so its rule is not checked.`,
    formats: [],
    conditionFormats: AWS_ONLY,
    validate: (call) => void validate(call),
    result(call) {
      call.warn(
        'unchecked-rule',
        `${name} needs an AWS account, so this rule cannot be checked`,
        'Check it yourself, and remove the rule',
      );
      throw notKnownYet();
    },
  };
}

export const accountRuleFunctions: FunctionPlugin[] = [
  accountLookup('Fn::RefAll', 'Every value of a parameter type.', (call) =>
    asText(call, call.partial(), 'the parameter type'),
  ),
  accountLookup('Fn::ValueOf', 'An attribute of what a parameter names.', (call) => {
    const [name] = writtenList(call, '[parameter, attribute]', 2);
    return call.stack.parameter(asText(call, peek(call, name), 'the name of the parameter'));
  }),
  accountLookup('Fn::ValueOfAll', 'An attribute of every value of a parameter type.', (call) =>
    writtenList(call, '[parameter type, attribute]', 2),
  ),
];
