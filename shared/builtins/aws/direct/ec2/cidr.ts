import ipaddr from 'ipaddr.js';

/** As EC2 stores it: 10.0.0.7/24 becomes 10.0.0.0/24. Other text is left for EC2 to judge. */
export function canonicalCidr(text: string): string {
  const family = [ipaddr.IPv4, ipaddr.IPv6].find((one) => one.isValidCIDR(text));
  return family ? `${family.networkAddressFromCIDR(text).toString()}/${family.parseCIDR(text)[1]}` : text;
}
