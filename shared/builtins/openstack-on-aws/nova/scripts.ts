// Scripts that count on what only an OpenStack guest has. One that misses its volume writes to the root disk.
import {
  Diagnostics,
  isList,
  isMap,
  partsOf,
  type Expression,
  type PartialValue,
  type StackDefinition,
  type ValidationContext,
} from '../../../plugin.ts';
import { referredResources } from '../../common/types/definitions.ts';
import { consentFault, refuseWithout } from '../common/checks.ts';

const CONSENT = 'aws_unchecked_scripts';

/** What is looked for, why it is missing, and the sign of a script that knows another way too. */
const MISSING: readonly (readonly [sought: RegExp, why: string, fallback: RegExp])[] = [
  [/\/dev\/(?:vd[a-z]\b|vd[a-z]\d|disk\/by-id\/virtio-)/, 'disks are /dev/nvme or /dev/xvd', /nvme|xvd/i],
  [/\bconfig-2\b/, 'there is no config drive', /169\.254\.169\.254\/latest/],
  [/169\.254\.169\.254\/openstack/, "the metadata service is EC2's", /169\.254\.169\.254\/latest/],
];

function problemIn(texts: readonly string[]): string | undefined {
  const script = texts.join('\n').replace(/^[ \t]*#.*$/gm, '');
  for (const [sought, why, fallback] of MISSING) {
    const [name] = sought.exec(script) ?? [];
    if (name && !fallback.test(script)) return `A script of the server names ${name}, but on AWS ${why}`;
  }
  return undefined;
}

function textsOf(value: PartialValue | undefined): string[] {
  if (isMap(value)) return [...value.keys(), ...[...value.values()].flatMap(textsOf)];
  return isList(value) ? value.flatMap(textsOf) : typeof value === 'string' ? [value] : [];
}

/** Where a function reads a resource, the texts that it is given. */
function textsIn(stack: StackDefinition, expression: Expression): string[] {
  const evaluated =
    stack.references(expression, new Diagnostics()).length === 0 &&
    new Diagnostics().attempt(() => stack.evaluate(expression));
  return evaluated
    ? textsOf(evaluated.value)
    : [...partsOf(expression)].flatMap((part) => textsIn(stack, part));
}

const SCRIPTS = ['user_data', 'config', 'configs', 'cloud_config', 'parts', 'input_values'];

/** Its user data and its deployments, with the configs that they are made of. */
export function checkScripts(context: ValidationContext): void {
  const { stack, name } = context;
  const hasType = (pattern: RegExp) => (other: string) => pattern.test(stack.resourceDefinition(other).type);
  const deployments = stack
    .enabledResourceNames()
    .filter(hasType(/^OS::Heat::\w+Deployment/))
    .filter((other) => referredResources(stack, other, 'server', 'servers').includes(name));
  const sources = new Set([name, ...deployments]);
  const texts: string[] = [];
  for (const source of sources) {
    const { properties } = stack.resourceDefinition(source);
    for (const [key, value] of properties?.kind === 'map' ? properties.entries : [])
      if (SCRIPTS.includes(key)) texts.push(...textsIn(stack, value));
    const configs = referredResources(stack, source, ...SCRIPTS);
    for (const config of configs.filter(hasType(/^OS::Heat::\w*(?:Config|Mime|Component)$/)))
      sources.add(config);
  }
  const problem = problemIn(texts);
  if (problem) refuseWithout(context, CONSENT, problem, 'user_data');
}

/** For user data that validation could not see, such as a config that another template made. */
export function checkUserData(stack: StackDefinition, text: string): void {
  const problem = problemIn([text]);
  const fault = problem && consentFault(stack, CONSENT, problem);
  if (fault) throw new Error(fault);
}
