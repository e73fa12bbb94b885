// Heat, as far as an import and a release see it. It makes nothing: it is given the archive of a stack that exists.
// Where the real one would change a resource, this one notes that in `harms`.
import { randomUUID } from 'node:crypto';
import { reply } from './cloud.ts';

const V = '/orchestration/v1/:project';
const STACK = `${V}/stacks/:name/:id`;

export function heat(fake) {
  const harms = [];
  fake.catalog.set('orchestration', (project) => `/orchestration/v1/${project}`);
  const stackOf = ({ params }) => fake.need('stack', params.id);
  const resourceOf = (request) =>
    stackOf(request).resources.find((one) => one.resource_name === request.params.resource);
  const shown = ({ template: _template, resources: _resources, ...stack }) => ({ ...stack, tags: ['old'] });
  const childOf = (resource) => fake.table('stack').get(resource.physical_resource_id);

  function resourceFrom(stack, name, { type, resource_id: id, resource_data: data, ...rest }) {
    const isDeployment = type === 'OS::Heat::SoftwareDeployment';
    const config =
      isDeployment && fake.add('software_config', { name, group: 'script', config: 'true', inputs: [] });
    if (config)
      fake.add('software_deployment', { id, config_id: config.id, action: 'CREATE', output_values: null });
    const child = rest.resources && add({ ...rest, id: randomUUID() }, { parent: stack.id });
    return {
      resource_name: name,
      resource_type: type,
      resource_status: 'CREATE_COMPLETE',
      physical_resource_id: child?.id ?? (type === 'OS::Heat::Delay' ? '' : id),
      links: child ? [{ rel: 'nested', href: '' }] : [],
      attributes: { value: data.value, private_key: data.private_key, removed_rsrc_list: data.removed },
      metadata: {},
    };
  }

  function add({ id, name, template, environment, files, resources }, more) {
    const isHidden = (key) => template.parameters?.[key]?.hidden;
    const parameters = Object.fromEntries(
      Object.entries(environment.parameters ?? {}).map(([key, value]) => [
        key,
        isHidden(key) ? '******' : value,
      ]),
    );
    const stack = fake.add('stack', {
      id,
      stack_name: name,
      stack_status: 'CREATE_COMPLETE',
      updated_time: null,
      parameters,
      files,
      template,
      original: template,
      environment: { ...environment, parameters },
      ...more,
    });
    stack.resources = Object.entries(resources).map(([key, one]) => resourceFrom(stack, key, one));
    return stack;
  }

  function update(stack, template) {
    for (const resource of stack.resources) {
      const { resource_name: name, resource_type: type } = resource;
      const [before, after] = [stack.template, template].map(({ resources }) => resources[name]);
      const { desired_capacity: size, actions = ['UPDATE'] } = after.properties ?? {};
      const child = childOf(resource);
      if (size !== undefined && size !== child.resources.length) harms.push(`resized ${name}`);
      const isChanged = before.deletion_policy !== after.deletion_policy;
      if (type === 'OS::Heat::SoftwareDeployment' && isChanged && actions.includes('UPDATE'))
        harms.push(`ran ${name}`);
      if (child) update(child, stack.files?.[type] ? JSON.parse(stack.files[type]) : child.original);
    }
    Object.assign(stack, { template, stack_status: 'UPDATE_COMPLETE', updated_time: randomUUID() });
  }

  fake.on('GET', `${V}/stacks`, ({ query }) => ({
    stacks: fake
      .all(
        'stack',
        (one) => one.id === query.get('id') || (!one.parent && one.stack_name === query.get('name')),
      )
      .map(shown),
  }));
  fake.on('GET', STACK, (request) => ({ stack: shown(stackOf(request)) }));
  for (const part of ['template', 'environment', 'files'])
    fake.on('GET', `${STACK}/${part}`, (request) => reply(200, stackOf(request)[part] ?? {}));
  fake.on('GET', `${STACK}/resources`, (request) => ({ resources: stackOf(request).resources }));
  fake.on('GET', `${STACK}/resources/:resource`, (request) => ({ resource: resourceOf(request) }));
  fake.on('GET', `${STACK}/resources/:resource/metadata`, (request) => ({
    metadata: resourceOf(request).metadata,
  }));
  for (const kind of ['software_config', 'software_deployment'])
    fake.on('GET', `${V}/${kind}s/:id`, ({ params }) => ({ [kind]: fake.need(kind, params.id) }));
  fake.on('PATCH', STACK, (request) => {
    const stack = stackOf(request);
    stack.files = { ...stack.files, ...request.body.files };
    update(stack, request.body.template);
    if (stack.fault)
      Object.assign(stack, { stack_status: 'UPDATE_FAILED', stack_status_reason: stack.fault });
    return reply(202);
  });
  fake.on('DELETE', STACK, (request) => {
    const { id, resources, template } = stackOf(request);
    for (const { resource_name: name } of resources)
      if (template.resources[name].deletion_policy !== 'Retain') harms.push(`deleted ${name}`);
    fake.table('stack').delete(id);
  });
  return { add, harms };
}
