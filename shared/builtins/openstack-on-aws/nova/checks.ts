// What Nova allows of a server, and EC2 would lose or refuse.
import { isMap, type ValidationContext } from '../../../plugin.ts';
import { isSet, nameFault, notSecret } from '../common/checks.ts';
import { defaultNetwork } from '../common/table.ts';
import { checkAddressPairs } from '../neutron/ports.ts';
import { checkDisks } from './disk-checks.ts';
import { checkScripts } from './scripts.ts';

function checkNetworks(context: ValidationContext): void {
  const { properties, stack } = context;
  const choices = properties.sections('networks');
  const has = (name: string) => (choice: (typeof choices)[number]) => isSet(choice.partial.get(name));
  const names = (choice: (typeof choices)[number]): boolean =>
    ['network', 'uuid', 'subnet', 'port'].some((name) => has(name)(choice));
  const fault =
    choices.length > 0 && choices.every(names)
      ? undefined
      : nameFault(stack, 'network', defaultNetwork(stack.environment.parameterDefaults));
  if (fault) context.error(`It names no network, so it is on the default one. ${fault}`, 'networks');
  if (choices.some(has('port')) && isSet(properties.partial.get('security_groups')))
    context.error('A server with a port takes its security groups from the port', 'security_groups');
  for (const [index, choice] of choices.entries())
    checkAddressPairs(
      context,
      choice.section('port_extra_properties'),
      'networks',
      index,
      'port_extra_properties',
    );
}

function checkHints(context: ValidationContext): void {
  const hints = context.properties.partial.get('scheduler_hints');
  for (const name of isMap(hints) ? hints.keys() : [])
    if (name === 'different_host')
      context.error(
        'different_host cannot be mapped to AWS: put the servers in a ServerGroup with anti-affinity',
        'scheduler_hints',
        name,
      );
    else if (name !== 'group')
      context.warn(
        'no-effect',
        `The hint ${name} has no effect on AWS: EC2 chooses the host`,
        'scheduler_hints',
        name,
      );
}

/** What EC2 allows of a tag that an instance can read. */
function isReadableTag(key: string): boolean {
  return /^[\w+=.,:@-]{1,128}$/.test(key) && !/^(?:aws:|calor:|\.\.?$|_index$)/.test(key);
}

function checkTags(context: ValidationContext): void {
  const { properties } = context;
  const metadata = properties.section('metadata').partial;
  const rule = 'an EC2 tag that an instance can read has only letters, digits and + - = . , _ : @';
  for (const [key, value] of metadata) {
    if (!isReadableTag(key))
      context.error(`The key "${key}" cannot be mapped to AWS: ${rule}`, 'metadata', key);
    if (typeof value === 'string' && value.length > 256)
      context.error(`The value of "${key}" is past EC2's limit of 256 characters`, 'metadata', key);
  }
  for (const [index, tag] of (properties.list('tags') ?? []).entries())
    if (typeof tag === 'string' && !isReadableTag(tag))
      context.error(`This tag cannot be mapped to AWS: ${rule}`, 'tags', index);
}

function checkWayIn(context: ValidationContext): void {
  const has = (name: string): boolean => isSet(context.properties.partial.get(name));
  if (has('admin_pass') && !has('key_name') && !has('user_data'))
    context.error(
      'admin_pass is its only way in, and EC2 sets no password: give it a key_name',
      'admin_pass',
    );
}

export const CHECKS = [
  notSecret('name', 'metadata', 'tags'),
  checkDisks,
  checkNetworks,
  checkHints,
  checkTags,
  checkWayIn,
  checkScripts,
];
