import type { ConstraintPlugin } from '../../../plugin.ts';
import { CLOUD_CONSTRAINT_NAMES } from './cloud.ts';
import {
  dnsDomainFault,
  dnsNameFault,
  isCidr,
  isIpAddress,
  isMacAddress,
  relativeDnsNameFault,
} from './network.ts';
import { isCronExpression, isoTime, isTimezone } from './time.ts';
import { kindAskedBy } from '../../openstack/rest/kinds.ts';

function onText(name: string, fault: (text: string) => string | undefined): ConstraintPlugin {
  return {
    name,
    check: (value) => (typeof value === 'string' ? fault(value) : `is not text, which ${name} needs`),
  };
}

function spelledAs(name: string, what: string, fits: (text: string) => boolean): ConstraintPlugin {
  return onText(name, (text) => (fits(text) ? undefined : `is not ${what}`));
}

function emptyOr(fits: (text: string) => boolean): (text: string) => boolean {
  return (text) => text === '' || fits(text);
}

export const customConstraints: ConstraintPlugin[] = [
  spelledAs('ip_addr', 'an IP address', isIpAddress),
  spelledAs('net_cidr', 'a network in CIDR notation', isCidr),
  spelledAs(
    'ip_or_cidr',
    'an IP address or a network in CIDR notation',
    (text) => isIpAddress(text) || isCidr(text),
  ),
  spelledAs('mac_addr', 'a MAC address', isMacAddress),
  onText('dns_name', dnsNameFault),
  onText('rel_dns_name', relativeDnsNameFault),
  onText('dns_domain', dnsDomainFault),
  spelledAs('iso_8601', 'an ISO 8601 time', (text) => isoTime(text) !== undefined),
  spelledAs(
    'expiration',
    'an ISO 8601 time in the future',
    emptyOr((text) => (isoTime(text) ?? 0) > Date.now()),
  ),
  spelledAs('timezone', 'the name of a time zone', emptyOr(isTimezone)),
  spelledAs('cron_expression', 'a cron expression', emptyOr(isCronExpression)),
  { name: 'test_constr', check: () => undefined },
  ...CLOUD_CONSTRAINT_NAMES.map((name) => ({
    name,
    unchecked: 'it needs an OpenStack cloud to ask',
    needsCloud: kindAskedBy(name) ? 'openstack' : undefined,
    check: () => undefined,
  })),
];
