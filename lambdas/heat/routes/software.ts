// Software configs and deployments.
import {
  configValue,
  deploymentMarks,
  type Config,
  type Deployment,
} from '../../../shared/builtins/heat/deployments/records.ts';
import { UNGROUPED } from '../../../shared/builtins/heat/deployments/stored-config.ts';
import { marksAt, show, showMembers } from '../../../shared/values/marks.ts';
import { EMPTY_MAP, isList, isMap, MASK, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { badRequest } from '../../http/errors.ts';
import { choice, count, document, fieldKind, map, required, text } from '../../http/fields.ts';
import { REVEAL, REVEAL_OUTPUTS } from '../common/reveal.ts';
import { projectRoute, type Route } from '../common/route.ts';
import { timeText } from '../views/time.ts';
import { Software } from './software-records.ts';

const errorTypes = { 'not-found': 'NotFound' };
const [CONFIG, DEPLOYMENT] = ['/software_configs/{config_id}', '/software_deployments/{deployment_id}'];

const isNamed = (item: Value): item is ValueMap => isMap(item) && typeof item.get('name') === 'string';
const namedMaps = fieldKind(
  { type: 'array', items: { type: 'object' } },
  'a list of maps with names',
  (value) => (isList(value) && value.every(isNamed) ? value : undefined),
);

function withDefaults(entries: readonly ValueMap[] = [], defaults: Record<string, Value>): ValueMap[] {
  return entries.map((entry) => new Map([...Object.entries(defaults), ...entry]));
}

/** Heat's clients make a deployment's config from one that they have read, and would send a server the mask. */
function refuseMasks(value: Value): void {
  if (value === MASK)
    throw badRequest(`The config holds ${MASK}, which is how a secret is shown. Read it with reveal=true.`);
  if (isList(value) || isMap(value)) for (const member of value.values()) refuseMasks(member);
}

function configSummary(config: Config, reveal?: boolean): object {
  const shown = configValue(config, reveal);
  return {
    id: config.id,
    name: shown.get('name'),
    group: shown.get('group'),
    creation_time: timeText(config.createdAt),
  };
}

function deploymentView(deployment: Deployment, reveal?: boolean): object {
  const { id, serverId, action, status, reason, configId } = deployment;
  const shown = (part: 'inputValues' | 'outputValues'): Value => {
    const values = deployment[part];
    const marks = marksAt(deploymentMarks(deployment), part);
    // The keys of a secret map are secret too, but those of outputs are names.
    return values ? (part === 'outputValues' ? showMembers : show)(values, marks, reveal) : null;
  };
  return {
    id,
    server_id: serverId,
    input_values: shown('inputValues'),
    output_values: shown('outputValues'),
    action,
    status,
    status_reason: reason,
    config_id: configId,
    creation_time: timeText(deployment.createdAt),
    updated_time: timeText(deployment.updatedAt) ?? undefined,
  };
}

const DEPLOYMENT_FIELDS = {
  config_id: text('The config that the server is given.'),
  input_values: map("Values for the config's inputs."),
  action: text('The action that it is for.'),
  status: choice(['IN_PROGRESS', 'COMPLETE', 'FAILED'], 'How far it has come.'),
  status_reason: text('Why.'),
};

const configRoutes: readonly Route[] = [
  projectRoute({
    id: 'listSoftwareConfigs',
    method: 'GET',
    path: '/software_configs',
    summary: 'Lists software configs, oldest first.',
    query: { limit: count('The most to list.'), marker: text('The ID of the last one seen.'), ...REVEAL },
    async handle({ project, query: { limit, marker, reveal } }) {
      const configs = await new Software(project).configs();
      const start = configs.findIndex(({ id }) => id === marker) + 1;
      if (marker && start === 0) throw badRequest('The marker is not the ID of a software config.');
      return {
        body: {
          software_configs: configs
            .slice(start)
            .slice(0, limit)
            .map((one) => configSummary(one, reveal)),
        },
      };
    },
  }),
  projectRoute({
    id: 'createSoftwareConfig',
    method: 'POST',
    path: '/software_configs',
    summary: 'Stores a software config.',
    body: {
      name: text('Its name.'),
      group: text('The tool that applies it.'),
      config: document('The script or map.'),
      inputs: namedMaps('What it takes.'),
      outputs: namedMaps('What it gives.'),
      options: map('Options for the tool.'),
    },
    async handle({ project, body }) {
      refuseMasks([body.config ?? null, body.inputs ?? null, body.options ?? null]);
      const config = await new Software(project).addConfig({
        name: body.name ?? '',
        group: body.group ?? UNGROUPED,
        config: body.config ?? null,
        inputs: withDefaults(body.inputs, { type: 'String' }),
        outputs: withDefaults(body.outputs, { type: 'String', error_output: false }),
        options: body.options ?? EMPTY_MAP,
      });
      return { body: { software_config: configValue(config) } };
    },
  }),
  projectRoute({
    id: 'showSoftwareConfig',
    method: 'GET',
    path: CONFIG,
    summary: 'Shows a software config.',
    query: REVEAL,
    errorTypes,
    handle: async (call) => ({
      body: {
        software_config: configValue(
          await new Software(call.project).config(call.segment('config_id')),
          call.query.reveal,
        ),
      },
    }),
  }),
  projectRoute({
    id: 'deleteSoftwareConfig',
    method: 'DELETE',
    path: CONFIG,
    summary: 'Deletes a software config that no stack or deployment has.',
    status: 204,
    errorTypes,
    handle: (call) => new Software(call.project).removeConfig(call.segment('config_id')),
  }),
];

const deploymentRoutes: readonly Route[] = [
  projectRoute({
    id: 'listSoftwareDeployments',
    method: 'GET',
    path: '/software_deployments',
    summary: 'Lists deployments.',
    query: { server_id: text("Only this server's."), ...REVEAL },
    handle: async ({ project, query }) => ({
      body: {
        software_deployments: (await new Software(project).deployments(query.server_id)).map((one) =>
          deploymentView(one, query.reveal),
        ),
      },
    }),
  }),
  projectRoute({
    id: 'createSoftwareDeployment',
    method: 'POST',
    path: '/software_deployments',
    summary: "Adds a config to a server's metadata.",
    body: {
      ...DEPLOYMENT_FIELDS,
      config_id: required(DEPLOYMENT_FIELDS.config_id, 'A deployment needs a config_id.'),
      server_id: required(text("The server's ID."), 'A deployment needs a server_id.'),
    },
    errorTypes,
    async handle({ project, body }) {
      const deployment = await new Software(project).addDeployment({
        serverId: body.server_id,
        configId: body.config_id,
        inputValues: body.input_values ?? EMPTY_MAP,
        action: body.action ?? 'INIT',
        status: body.status ?? 'COMPLETE',
        reason: body.status_reason ?? '',
      });
      return { body: { software_deployment: deploymentView(deployment) } };
    },
  }),
  projectRoute({
    id: 'showDeploymentMetadata',
    method: 'GET',
    path: '/software_deployments/metadata/{server_id}',
    summary: 'Lists the configs that a server is to apply.',
    // Its agent cannot ask, and would run a script with masks in it.
    query: REVEAL_OUTPUTS,
    handle: async (call) => ({
      body: {
        metadata: await new Software(call.project).metadata(
          call.segment('server_id'),
          call.query.reveal ?? true,
        ),
      },
    }),
  }),
  projectRoute({
    id: 'showSoftwareDeployment',
    method: 'GET',
    path: DEPLOYMENT,
    summary: 'Shows a deployment.',
    query: REVEAL,
    errorTypes,
    handle: async (call) => ({
      body: {
        software_deployment: deploymentView(
          await new Software(call.project).deployment(call.segment('deployment_id')),
          call.query.reveal,
        ),
      },
    }),
  }),
  projectRoute({
    id: 'updateSoftwareDeployment',
    method: 'PUT',
    path: DEPLOYMENT,
    summary: "Changes a deployment. Of a stack's, only the status and the outputs can be set.",
    body: { ...DEPLOYMENT_FIELDS, output_values: map("The config's outputs.") },
    errorTypes,
    async handle(call) {
      const { body } = call;
      const deployment = await new Software(call.project).changeDeployment(call.segment('deployment_id'), {
        configId: body.config_id,
        inputValues: body.input_values,
        outputValues: body.output_values,
        action: body.action,
        status: body.status,
        reason: body.status_reason,
      });
      return { body: { software_deployment: deploymentView(deployment) } };
    },
  }),
  projectRoute({
    id: 'deleteSoftwareDeployment',
    method: 'DELETE',
    path: DEPLOYMENT,
    summary: 'Deletes a deployment that no stack has.',
    status: 204,
    errorTypes,
    handle: (call) => new Software(call.project).removeDeployment(call.segment('deployment_id')),
  }),
];

export const softwareRoutes: readonly Route[] = [...configRoutes, ...deploymentRoutes];
