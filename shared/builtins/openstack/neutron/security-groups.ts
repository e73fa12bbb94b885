import type { ActionContext, Collection, Json, Outcome } from '../../../plugin.ts';
import { atMostOne, type OpenStackType } from '../rest/base-type.ts';
import { decode } from '../rest/fields.ts';
import { holdOnly, isHeld, linkKey } from '../rest/holders.ts';
import { remove, type Data, type Item } from '../rest/items.ts';
import { action, changed, type Job } from '../rest/job.ts';
import { kind, SECURITY_GROUP } from '../rest/kinds.ts';
import { encodeFor } from '../rest/known-ids.ts';
import { among, DESCRIPTION, IN_PLACE, listOf, NAME, reference, REQUIRED, text } from '../rest/schema.ts';
import { neutronItem, textsIn } from './common.ts';
import { ALL_EGRESS, RULE, ruleKey, type Rule } from './rules.ts';
import { unlessBadName } from '../client/errors.ts';

const RULE_KIND = kind('network', 'security_group_rule', '/security-group-rules');

const RULES = listOf(
  'Its rules. Until one is for egress, everything may go out.',
  {
    ...RULE,
    remote_group_id: reference(SECURITY_GROUP, 'The group at the other end.'),
    remote_mode: text(
      'With remote_group_id and no group named, the other end is this group.',
      among('remote_ip_prefix', 'remote_group_id'),
      { default: 'remote_ip_prefix' },
    ),
  },
  IN_PLACE,
);

const NO_EGRESS: Rule = { direction: 'egress', ethertype: 'IPv4', remote_ip_prefix: '0.0.0.0/32' };

type Written = Rule & { readonly remote_mode?: string };

/** The IDs of the rules that are resources of their own, which a group does not take for drift. */
function separateRules(context: ActionContext): Collection<true> {
  return context.collection('calor openstack rules');
}

function ruleFrom(
  { remote_mode: mode, remote_group_id: group, remote_ip_prefix: range, ...rest }: Written,
  own: string,
): Rule {
  // Heat ignores a group that comes without the mode, and so opens the port to everyone.
  if (mode === 'remote_group_id' || (group && !range)) return { ...rest, remote_group_id: group ?? own };
  return { ...rest, remote_ip_prefix: range };
}

/** By their keys. */
async function rulesOf(job: Job, properties: Data): Promise<Map<string, Rule>> {
  const { rules: written = [] } = (await encodeFor(job, { rules: RULES }, properties)) as {
    rules?: Written[];
  };
  const rules = written.map((rule) => ruleFrom(rule, job.id));
  const all = rules.some(({ direction }) => direction === 'egress') ? rules : [...rules, ...ALL_EGRESS];
  return new Map(all.map((rule) => [ruleKey(rule), rule]));
}

function presentIn(group: Item): readonly (Rule & Item)[] {
  return (group['security_group_rules'] ?? []) as readonly (Rule & Item)[];
}

/** Adds before it removes, so that traffic which both allow never stops. */
async function applyRules(job: Job, group: Item): Promise<void> {
  const { cloud, state, previous, context } = job;
  if (previous && !changed(job, 'rules')) return;
  const [wanted, present] = [await rulesOf(job, job.wanted), presentIn(group)];
  // A cloud may give every new group rules of its own.
  if (!previous)
    state['given'] ??= present.filter((rule) => rule.direction === 'ingress').map(({ id }) => id);
  const keys = new Set(present.map(ruleKey));
  const missing = [...wanted].flatMap(([key, rule]) =>
    keys.has(key) ? [] : { ...rule, security_group_id: job.id },
  );
  if (missing.length > 0)
    await cloud.call('network', 'POST', RULE_KIND.path, { body: { [RULE_KIND.many]: missing } });
  // A rule that was a resource of its own has to outlast that.
  const shared: string[] = [];
  for (const rule of previous ? present : [])
    if (wanted.has(ruleKey(rule)) && (await separateRules(context).get(rule.id)))
      shared.push(linkKey('rule', rule.id));
  await holdOnly(job, shared);
  const former = await formerKeys(job);
  for (const rule of present) {
    // No template can name an address group, so drift tells of such a rule without it.
    const isUnwanted =
      former.has(ruleKey({ ...rule, remote_address_group_id: null })) && !wanted.has(ruleKey(rule));
    if (isUnwanted && !(await separateRules(context).get(rule.id))) await remove(cloud, RULE_KIND, rule.id);
  }
}

/** One rule at a time: a group that one names may be gone, and the rule with it. */
async function formerKeys(job: Job): Promise<Set<string>> {
  const rules = (job.previous?.['rules'] ?? []) as readonly Json[];
  const keysOf = (rule: Json): Promise<string[]> =>
    rulesOf(job, { rules: [rule] }).then(
      (found) => [...found.keys()],
      (error: unknown) => unlessBadName(error) ?? [],
    );
  return new Set([...ALL_EGRESS.map(ruleKey), ...(await Promise.all(rules.map(keysOf))).flat()]);
}

async function inspect(job: Job, group: Item): Promise<void> {
  const wanted = await rulesOf(job, job.wanted);
  const given = textsIn(job.state['given']);
  const own: Rule[] = [];
  for (const rule of presentIn(group))
    if (
      wanted.has(ruleKey(rule)) ||
      !(given.includes(rule.id) || (await separateRules(job.context).get(rule.id)))
    )
      own.push(rule);
  if (own.length === wanted.size && own.every((rule) => wanted.has(ruleKey(rule)))) return;
  // With no rule for egress, the list would say that everything may go out.
  const closed = own.some(({ direction }) => direction === 'egress') ? [] : [NO_EGRESS];
  job.drift['rules'] = decode(RULES, [...own, ...closed] as Json);
}

export const securityGroup = neutronItem({
  type: 'OS::Neutron::SecurityGroup',
  description: 'A set of rules for the traffic of ports.',
  kind: SECURITY_GROUP,
  properties: { name: NAME, description: DESCRIPTION, rules: { ...RULES, field: false } },
  checks: [
    (context) => {
      if (context.properties.string('name') === 'default')
        context.error('Only Neutron can make the group "default"', 'name');
    },
  ],
  finish: applyRules,
  beforeDelete: (job) => holdOnly(job, []),
  inspect,
});

const rule = neutronItem({
  type: 'OS::Neutron::SecurityGroupRule',
  description: 'One rule of a security group.',
  kind: RULE_KIND,
  mark: ['security_group_id', 'direction', 'ethertype'],
  properties: {
    ...RULE,
    protocol: text('A name such as udp, or a number.', { default: 'tcp' }),
    security_group: reference(SECURITY_GROUP, 'Its group.', REQUIRED, { field: 'security_group_id' }),
    remote_group: reference(SECURITY_GROUP, 'The group at the other end.', { field: 'remote_group_id' }),
    description: text('What it is for.'),
  },
  checks: [atMostOne('remote_group', 'remote_ip_prefix')],
  fixedName(properties) {
    const given = (name: string): string | undefined => properties.string(name) || undefined;
    const key = ruleKey({
      direction: given('direction') ?? '',
      ethertype: given('ethertype') ?? '',
      protocol: given('protocol'),
      port_range_min: properties.number('port_range_min'),
      port_range_max: properties.number('port_range_max'),
      remote_ip_prefix: given('remote_ip_prefix'),
      remote_group_id: given('remote_group'),
    });
    return `${key} in ${given('security_group')}`;
  },
  isTheSame: (members, item) => ruleKey(members as Rule) === ruleKey(item as Item & Rule),
  finish: ({ context }, { id }) =>
    separateRules(context)
      .change(id, () => true)
      .then(() => undefined),
});

export const securityGroupRule: OpenStackType = {
  ...rule,
  delete: action(rule.properties, async (job) => {
    if (!(await isHeld(job, linkKey('rule', job.id)))) await remove(job.cloud, RULE_KIND, job.id);
    await separateRules(job.context).change(job.id, () => undefined);
  }),
  async adopt(context): Promise<Outcome> {
    await separateRules(context).change(context.physicalId ?? '', () => true);
    return (await rule.adopt?.(context)) ?? { done: true };
  },
};
