// Policies that route a listener's requests by their content, and their rules.
import { attribute, LIVE } from '../rest/attributes.ts';
import { isSet, type Check } from '../rest/base-type.ts';
import { kind, L7_POLICY, LISTENER, POOL } from '../rest/kinds.ts';
import {
  among,
  DESCRIPTION,
  ENABLED,
  flag,
  IN_PLACE,
  NAME,
  number,
  reference,
  REQUIRED,
  text,
  within,
} from '../rest/schema.ts';
import { octaviaItem } from './common.ts';

function onlyFor(action: string, property: string): Check {
  return (context) => {
    if ((context.properties.string('action') === action) !== isSet(context.properties, property))
      context.error(`The action ${action} needs ${property}, and no other action takes it`, 'action');
  };
}

export const l7Policy = octaviaItem({
  type: 'L7Policy',
  description: 'What a listener does with the requests that match all of some rules.',
  kind: L7_POLICY,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    listener: reference(LISTENER, 'Its listener.', REQUIRED, { field: 'listener_id' }),
    action: text('What it does.', REQUIRED, IN_PLACE, among('REJECT', 'REDIRECT_TO_POOL', 'REDIRECT_TO_URL')),
    redirect_pool: reference(POOL, 'For REDIRECT_TO_POOL: the pool.', IN_PLACE, {
      field: 'redirect_pool_id',
      cleared: undefined,
    }),
    redirect_url: text('For REDIRECT_TO_URL: the URL.', IN_PLACE, { cleared: undefined }),
    position: number("Its place among the listener's policies. By default the last.", IN_PLACE, within(1)),
    admin_state_up: ENABLED,
  },
  attributes: { rules: attribute('list', 'Its rules, each as {id}.', LIVE) },
  checks: [onlyFor('REDIRECT_TO_POOL', 'redirect_pool'), onlyFor('REDIRECT_TO_URL', 'redirect_url')],
  // Octavia numbers the policies afresh whenever one comes, goes or moves.
  inspect({ drift }) {
    delete drift['position'];
  },
  madeUp: () => ({ rules: [] }),
});

export const l7Rule = octaviaItem({
  type: 'L7Rule',
  description: 'A test of a request, for an L7 policy.',
  kind: kind('load-balancer', 'rule', '', { noun: 'L7 rule' }),
  under: { property: 'l7policy', path: (id) => `${L7_POLICY.path}/${id}/rules` },
  properties: {
    l7policy: reference(L7_POLICY, 'Its policy.', REQUIRED, { field: false }),
    type: text(
      'The part of the request.',
      REQUIRED,
      IN_PLACE,
      among('HOST_NAME', 'PATH', 'FILE_TYPE', 'HEADER', 'COOKIE'),
    ),
    key: text('For HEADER and COOKIE: its name.', IN_PLACE, { cleared: null }),
    compare_type: text(
      'How it is compared.',
      REQUIRED,
      IN_PLACE,
      among('REGEX', 'STARTS_WITH', 'ENDS_WITH', 'CONTAINS', 'EQUAL_TO'),
    ),
    value: text('What it is compared with.', REQUIRED, IN_PLACE),
    invert: flag('Whether it matches the requests that fail the comparison.', IN_PLACE, { default: false }),
    admin_state_up: ENABLED,
  },
  checks: [
    (context) => {
      const type = context.properties.string('type');
      if ((type === 'HEADER' || type === 'COOKIE') && !isSet(context.properties, 'key'))
        context.error(`The type ${type} needs key`, 'type');
    },
  ],
});
