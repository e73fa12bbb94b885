const FAMILIES = [
  // A "d" after the generation, as in m6idn.
  /^[a-z]+\d+[a-z]*d[a-z]*$/,
  // Storage optimised.
  /^(?:[dhi]|im|is)\d/,
  // Most with an accelerator.
  /^(?:f\d|g5$|gr?[6-9]|p[5-9]|dl1|trn)/,
  /^(?:c[13]|m[123]|r3|x1e?|mac-m4(?:pro)?)$/,
];

/** Whether an instance of this type has local disks, which are erased when it stops. */
export function hasInstanceStore(type: string): boolean {
  const [family = ''] = type.split('.');
  return FAMILIES.some((pattern) => pattern.test(family));
}
