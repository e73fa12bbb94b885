import type { ResourcePlugin } from '../../plugin.ts';

/** The CDK adds one to every stack. It has no published schema. */
export const cdkMetadata: ResourcePlugin = {
  type: 'AWS::CDK::Metadata',
  description: "The CDK's usage report to AWS. It does nothing here.",
  simulatesItself: true,
  properties: {},
  acceptsAnyProperty: true,
  attributes: {},
  create: () => ({ done: true }),
};
