// Takes over a deployment: from another stack of the project, or from Heat, with the records of its last run.
import {
  EMPTY_MAP,
  isMap,
  marksAt,
  marksFrom,
  parseJson,
  Properties,
  type ActionContext,
  type Outcome,
  type ValueMap,
} from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { configMarks, configsOf, deploymentsOf, putDeployment, wholly } from './records.ts';
import { UNGROUPED } from './stored-config.ts';

/** JSON text, of a deployment and of its derived config as Heat's API shows them. */
export type ImportedDeployment = { readonly imported: { deployment: string; config: string } };

function parsed(text: string): Properties {
  const value = parseJson(text);
  return new Properties(isMap(value) ? value : EMPTY_MAP);
}

export async function adopt(context: ActionContext): Promise<Outcome> {
  const { physicalId: id = '', properties, now: createdAt } = context;
  const owner = { stackId: String(context.stack.identifier.id), resource: context.name };
  const { imported } = stored<ImportedDeployment>(context.state);
  if (!imported) {
    await deploymentsOf(context).change(id, (found) => found && { ...found, owner });
    return { done: true };
  }
  const [deployment, config] = [parsed(imported.deployment), parsed(imported.config)];
  const maps = (name: string): ValueMap[] =>
    (config.list(name) ?? []).filter((item): item is ValueMap => isMap(item));
  const source = await configsOf(context).get(properties.string('config') ?? '');
  const secret = (context.marks ?? configMarks(source)) !== undefined;
  // It keeps its ID, by which a server's agent knows that it has been applied.
  const configId = config.string('id') ?? '';
  await configsOf(context).change(configId, () => ({
    id: configId,
    name: config.string('name') ?? context.name,
    group: config.string('group') ?? UNGROUPED,
    config: config.get('config') ?? '',
    inputs: maps('inputs'),
    outputs: maps('outputs'),
    options: config.map('options') ?? EMPTY_MAP,
    createdAt,
    stackId: owner.stackId,
    // Heat's credentials for signalling are among the inputs.
    marks: secret ? wholly('inputs', 'config', 'options') : wholly('inputs'),
  }));
  await putDeployment(context, {
    id,
    serverId: properties.string('server') ?? '',
    configId,
    inputValues: properties.map('input_values') ?? EMPTY_MAP,
    outputValues: deployment.map('output_values'),
    action: deployment.string('action') ?? 'CREATE',
    status: 'COMPLETE',
    reason: deployment.string('status_reason') ?? '',
    createdAt,
    owner,
    marks:
      marksFrom([
        ['inputValues', marksAt(context.marks, 'input_values')],
        ['outputValues', secret || undefined],
      ]) ?? null,
  });
  return { done: true, state: { configs: [configId] }, secret };
}
