// What an administrator does with flavors. These routes come before Nova's plain ones.
import { refuseIf } from './cloud.ts';

const V = '/compute/v2.1/flavors';

export function flavors(fake) {
  const flavor = ({ params }) => fake.need('flavor', params.id);
  fake.on('GET', `${V}/detail`, (request) => {
    const { query, caller } = request;
    const isListed = (one) =>
      query.get('is_public') === 'None' ||
      one['os-flavor-access:is_public'] !== false ||
      one.access.includes(caller.project.id);
    const listed = fake.all('flavor', isListed);
    for (const ignored of ['is_public', 'name']) query.delete(ignored);
    return fake.page(request, 'flavors', listed);
  });
  fake.on('POST', V, ({ body }) => {
    const { name } = body.flavor;
    refuseIf(
      fake.all('flavor', (one) => one.name === name).length > 0,
      409,
      `Flavor with name ${name} already exists.`,
    );
    return { flavor: fake.add('flavor', { ...body.flavor, extra_specs: {}, access: [] }) };
  });
  fake.on('GET', `${V}/:id/os-extra_specs`, (request) => ({ extra_specs: flavor(request).extra_specs }));
  fake.on('POST', `${V}/:id/os-extra_specs`, (request) => ({
    extra_specs: Object.assign(flavor(request).extra_specs, request.body.extra_specs),
  }));
  fake.on('DELETE', `${V}/:id/os-extra_specs/:key`, (request) => {
    delete flavor(request).extra_specs[request.params.key];
  });
  fake.on('GET', `${V}/:id/os-flavor-access`, (request) => ({
    flavor_access: flavor(request).access.map((id) => ({ tenant_id: id })),
  }));
  fake.on('POST', `${V}/:id/action`, (request) => {
    const [item, { addTenantAccess: added, removeTenantAccess: removed }] = [flavor(request), request.body];
    refuseIf(item.access.includes(added?.tenant), 409, 'Flavor access already exists.');
    item.access = added ? [...item.access, added.tenant] : item.access.filter((id) => id !== removed.tenant);
  });
}
