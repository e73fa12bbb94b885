import { refuseIf, reply } from './cloud.ts';

const IMAGE = '/image/v2/images/:id';

export function glance(fake) {
  fake.catalog.set('image', () => '/image');
  for (const name of ['cirros', 'debian-12']) fake.add('image', { name, status: 'active' });
  const image = ({ params, caller }) => fake.need('image', params.id, caller);
  const under = (table, { params }) => fake.all(table, (one) => one.image_id === params.id);

  fake.on('PATCH', IMAGE, (request) => {
    refuseIf(!request.headers['content-type'].endsWith('v2.1-json-patch'), 415, 'Unsupported Media Type');
    const item = image(request);
    for (const { op, path, value } of request.body) {
      const key = path.slice(1).replaceAll('~1', '/').replaceAll('~0', '~');
      refuseIf(op !== 'add' && !(key in item), 409, `Property ${key} does not exist.`);
      if (op === 'remove') delete item[key];
      else item[key] = value;
    }
    return item;
  });
  fake.collection('/image/v2/images', 'image', {
    one: '',
    create(given) {
      const isText = ([key, value]) => /^(?:min_|tags|protected)/.test(key) || typeof value === 'string';
      refuseIf(!Object.entries(given).every(isText), 400, 'Provided object does not match schema');
      return { tags: [], ...given, status: 'queued' };
    },
    remove: (item) => refuseIf(item.protected, 403, `Image ${item.id} is protected and cannot be deleted.`),
  });
  fake.on('PUT', `${IMAGE}/file`, (request) => {
    image(request).status = 'active';
  });
  // A URL with "missing" in it cannot be fetched.
  fake.on('POST', `${IMAGE}/import`, (request) => {
    const item = image(request);
    refuseIf(item.status !== 'queued' || item.os_glance_import_task, 409, 'Image has active task');
    refuseIf(!/^https?:/.test(request.body.method.uri), 400, 'URI for web-download does not pass filtering');
    const task = fake.add('image_task', { image_id: item.id, status: 'processing' });
    item.os_glance_import_task = task.id;
    fake.later(1, () => (item.status = 'importing'));
    fake.later(4, () => {
      const fails = request.body.method.uri.includes('missing');
      Object.assign(
        task,
        fails ? { status: 'failure', message: 'HTTP Error 404: Not Found' } : { status: 'success' },
      );
      item.status = fails ? 'queued' : 'active';
      delete item.os_glance_import_task;
    });
    return reply(202);
  });
  fake.on('GET', `${IMAGE}/tasks`, (request) => ({ tasks: under('image_task', request) }));
  fake.on('POST', `${IMAGE}/actions/:verb`, (request) => {
    image(request).status = request.params.verb === 'deactivate' ? 'deactivated' : 'active';
  });
  fake.on('GET', `${IMAGE}/members`, (request) => ({ members: under('image_member', request) }));
  fake.on('POST', `${IMAGE}/members`, (request) => {
    refuseIf(image(request).visibility !== 'shared', 403, 'Only shared images have members.');
    const [{ id }, { member }] = [request.params, request.body];
    refuseIf(fake.table('image_member').has(id + member), 409, 'The member is duplicated.');
    return fake.add('image_member', { id: id + member, image_id: id, member_id: member });
  });
  fake.on('DELETE', `${IMAGE}/members/:member`, ({ params }) => {
    fake.table('image_member').delete(params.id + params.member);
  });
}
