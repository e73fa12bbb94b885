import { Plugins, type Plugin } from '../definition/plugins.ts';
import { cfnFunctions } from './cloudformation/functions/index.ts';
import { hotFunctions } from './hot/functions/index.ts';
import { awsCatalog } from './aws/catalog.ts';
import { customCatalog } from './aws/custom/plugin.ts';
import { builtInResources } from './heat/index.ts';
import { withTable } from './openstack-on-aws/constraints.ts';
import { openStackCatalog } from './openstack-on-aws/index.ts';
import { cfnFormat, heatCfnFormat } from './cloudformation/format/format.ts';
import { customConstraints } from './hot/constraints/index.ts';
import { hotFormat } from './hot/format/format.ts';

/** Everything that Calor ships, offered the way a third party's plugin is. */
const builtIns: Plugin = {
  name: 'calor',
  formats: [hotFormat, cfnFormat, heatCfnFormat],
  functions: [...hotFunctions, ...cfnFunctions],
  constraints: customConstraints.map(withTable),
  resources: builtInResources,
  catalogs: [customCatalog, awsCatalog, openStackCatalog],
};

/** The built-in plugins together with the user's. */
export function withBuiltIns(plugins: readonly Plugin[] = []): Plugins {
  return new Plugins([builtIns, ...plugins]);
}
