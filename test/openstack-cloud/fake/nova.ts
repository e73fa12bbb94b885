import { refuseIf, reply } from './cloud.ts';
import { deletePort, newPort } from './neutron.ts';

const V = '/compute/v2.1';
const TASK = 'OS-EXT-STS:task_state';

export function nova(fake) {
  fake.catalog.set('compute', () => V);
  fake.novaVersion = '2.93';
  /** The fault that the next server to be built ends with. */
  fake.buildFault = undefined;
  fake.on('GET', V, () => ({ version: { version: fake.novaVersion } }));
  fake.on('GET', `${V}/limits`, () => ({
    limits: {
      absolute: { maxTotalInstances: 10, totalInstancesUsed: fake.all('server').length, maxTotalCores: -1 },
    },
  }));
  for (const [index, size] of ['tiny', 'small', 'medium', 'large'].entries())
    fake.add('flavor', {
      id: String(index + 1),
      name: `m1.${size}`,
      vcpus: 2 ** index,
      ram: 512 * 2 ** index,
    });
  fake.collection(`${V}/flavors`, 'flavor');
  fake.collection(`${V}/os-server-groups`, 'server_group');
  fake.collection(`${V}/os-keypairs`, 'keypair', {
    create: ({ name }) => (
      refuseIf(fake.table('keypair').has(name), 409, `Key pair '${name}' already exists.`),
      { id: name }
    ),
  });

  const portsOf = (server) => fake.all('port', (port) => port.device_id === server.id);
  const flavorOf = (id) => ({ original_name: fake.need('flavor', id, undefined, 400).name });
  function busy(server, task, status, after) {
    refuseIf(
      server[TASK],
      409,
      `Cannot do that to instance ${server.id} while it is in task_state ${server[TASK]}`,
    );
    Object.assign(server, { [TASK]: task, status });
    fake.later(3, () => server[TASK] === task && Object.assign(server, { [TASK]: null }, after()));
  }
  function plug(server, { port, uuid, fixed_ip: address }, groups?) {
    const owner = { device_id: server.id, device_owner: 'compute:nova' };
    refuseIf(port && fake.need('port', port).device_id, 409, `Port ${port} is still in use.`);
    if (port) return Object.assign(fake.need('port', port), owner);
    const given = {
      ...owner,
      project_id: server.project_id,
      network_id: uuid,
      fixed_ips: address && [{ ip_address: address }],
      isNovas: true,
    };
    return fake.add(
      'port',
      newPort(fake, { ...given, ...(groups && { security_groups: groups.map(({ name }) => name) }) }),
    );
  }
  const unplug = (port) =>
    port.isNovas ? deletePort(fake, port) : Object.assign(port, { device_id: '', device_owner: '' });
  const attach = (volume, server) =>
    Object.assign(volume, { status: 'in-use', attachments: [{ server_id: server.id }] });
  const detach = (volume) =>
    Object.assign(volume, { status: 'available', attachments: [], heldBy: undefined });

  fake.on('GET', `${V}/servers/detail`, (request) => {
    const pattern = new RegExp(request.query.get('name') ?? '');
    request.query.delete('name');
    return fake.page(
      request,
      'servers',
      fake.all('server', (one) => fake.sees(request.caller, one) && pattern.test(one.name)),
    );
  });
  fake.on('POST', `${V}/servers`, ({ body: { server: given }, caller }) => {
    const {
      networks,
      imageRef,
      flavorRef,
      user_data: userData,
      block_device_mapping_v2: disks = [],
      ...rest
    } = given;
    const own = fake
      .all('network', (one) => one.project_id === caller.project.id)
      .map(({ id }) => ({ uuid: id }));
    const nics = networks === 'none' ? [] : Array.isArray(networks) ? networks : own;
    for (const { port } of nics)
      refuseIf(port && fake.need('port', port).device_id, 409, `Port ${port} is still in use.`);
    refuseIf(given.key_name && !fake.table('keypair').has(given.key_name), 400, 'Invalid key_name provided.');
    const image = imageRef && { id: fake.need('image', imageRef, caller, 400).id };
    const server = fake.add('server', {
      tags: [],
      ...rest,
      project_id: caller.project.id,
      image,
      flavor: flavorOf(flavorRef),
      addresses: {},
      accessIPv4: '',
      accessIPv6: '',
      'OS-EXT-SRV-ATTR:user_data': userData,
    });
    for (const nic of nics) plug(server, nic, given.security_groups);
    for (const disk of disks.filter((one) => one.destination_type === 'volume')) {
      const volume =
        disk.source_type === 'volume'
          ? fake.need('volume', disk.uuid)
          : fake.add('volume', { project_id: server.project_id, size: disk.volume_size });
      Object.assign(attach(volume, server), {
        heldBy: server.id,
        goesWithServer: disk.delete_on_termination,
      });
    }
    const { buildFault: message } = fake;
    fake.buildFault = undefined;
    busy(server, 'spawning', 'BUILD', () =>
      message ? { status: 'ERROR', fault: { message, code: 500 } } : { status: 'ACTIVE' },
    );
    return reply(202, { server: { id: server.id } });
  });
  fake.collection(`${V}/servers`, 'server', {
    remove(server) {
      server[TASK] = 'deleting';
      fake.later(2, () => {
        portsOf(server).forEach(unplug);
        for (const volume of fake.all('volume', (one) => one.heldBy === server.id))
          if (detach(volume).goesWithServer) fake.table('volume').delete(volume.id);
        fake.table('server').delete(server.id);
      });
      return false;
    },
  });

  const ACTIONS = {
    resize: (server, { flavorRef }) =>
      busy(server, 'resize_prep', 'RESIZE', () => ({ status: 'VERIFY_RESIZE', flavor: flavorOf(flavorRef) })),
    confirmResize: (server) => void (server.status = 'ACTIVE'),
    rebuild(server, { imageRef, ...rest }) {
      const data = 'user_data' in rest && { 'OS-EXT-SRV-ATTR:user_data': rest.user_data };
      busy(server, 'rebuilding', 'REBUILD', () => ({ status: 'ACTIVE', image: { id: imageRef }, ...data }));
    },
    suspend: (server) => busy(server, 'suspending', 'ACTIVE', () => ({ status: 'SUSPENDED' })),
    resume: (server) => busy(server, 'resuming', 'SUSPENDED', () => ({ status: 'ACTIVE' })),
    createImage(server, { name }) {
      const image = fake.add('image', { name, status: 'saving', project_id: server.project_id });
      busy(server, 'image_uploading', 'ACTIVE', () => void (image.status = 'active'));
      return { image_id: image.id };
    },
  };
  const on = (method, path, work) =>
    fake.on(method, `${V}/servers/:server/${path}`, (request) =>
      work(fake.need('server', request.params.server, request.caller), request),
    );
  on(
    'POST',
    'action',
    (server, { body }) => Object.entries(body).map(([name, details]) => ACTIONS[name](server, details))[0],
  );
  on('PUT', 'tags', (server, { body }) => Object.assign(server, body) && body);
  on('POST', 'metadata', (server, { body }) => ({ metadata: Object.assign(server.metadata, body.metadata) }));
  on('DELETE', 'metadata/:key', (server, { params }) => {
    delete server.metadata[params.key];
  });
  on('POST', 'os-interface', (server, { body: { interfaceAttachment: given } }) => {
    plug(server, { port: given.port_id, uuid: given.net_id, fixed_ip: given.fixed_ips?.[0].ip_address });
  });
  on('DELETE', 'os-interface/:port', (_server, { params }) =>
    fake.later(2, () => unplug(fake.need('port', params.port))),
  );
  on('POST', 'os-volume_attachments', (server, { body }) => {
    const volume = fake.need('volume', body.volumeAttachment.volumeId);
    refuseIf(
      volume.status !== 'available',
      400,
      `Invalid volume: Volume ${volume.id} status must be available`,
    );
    Object.assign(volume, { status: 'attaching', heldBy: server.id });
    fake.later(2, () => attach(volume, server));
  });
  const held = (server, { params }) => {
    refuseIf(fake.need('volume', params.volume).heldBy !== server.id, 404, 'The volume is not attached');
    return fake.need('volume', params.volume);
  };
  on('GET', 'os-volume_attachments/:volume', (server, request) => ({
    volumeAttachment: { id: held(server, request).id },
  }));
  on('DELETE', 'os-volume_attachments/:volume', (server, request) => {
    const volume = Object.assign(held(server, request), { status: 'detaching' });
    fake.later(2, () => detach(volume));
  });
}
