// Swift with temporary URLs and nothing else in its pipeline. Headers hold bytes, as they do on the wire.
import { createHash, createHmac } from 'node:crypto';
import { refuseIf, reply } from './cloud.ts';

/** So that a listing with no limit is paged. */
const PAGE = 3;
const ACCOUNT = '/object-store/v1/:account';

function assign(kept, headers, pattern) {
  for (const [name, value] of Object.entries(headers))
    if (pattern.test(name) && value === '') delete kept[name];
    else if (pattern.test(name)) kept[name] = value;
}

function listing(items, query) {
  const [marker, prefix] = [query.get('marker') ?? '', query.get('prefix') ?? ''];
  const found = items.filter(({ name }) => name > marker && name.startsWith(prefix));
  return reply(200, found.sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, query.get('limit') ?? PAGE));
}

export function swift(fake) {
  fake.catalog.set('object-store', (project) => `/object-store/v1/AUTH_${project}`);
  const accounts = fake.table('swift');
  const accountOf = ({ params: { account } }) => {
    if (!accounts.has(account)) accounts.set(account, { headers: {}, containers: new Map() });
    return accounts.get(account);
  };
  const containerOf = (request) => {
    const found = accountOf(request).containers.get(request.params.container);
    refuseIf(!found, 404, 'The resource could not be found.');
    return found;
  };
  const objectOf = (request) => {
    const found = containerOf(request).objects.get(request.params.object);
    refuseIf(!found, 404, 'The resource could not be found.');
    return found;
  };

  fake.on('HEAD', ACCOUNT, (request) => reply(204, null, accountOf(request).headers));
  fake.on('POST', ACCOUNT, (request) =>
    assign(accountOf(request).headers, request.headers, /^x-account-meta-/),
  );
  fake.on('GET', ACCOUNT, (request) =>
    listing(
      [...accountOf(request).containers.keys()].map((name) => ({ name })),
      request.query,
    ),
  );

  const CONTAINER = `${ACCOUNT}/:container`;
  const describe = (request) =>
    assign(containerOf(request).headers, request.headers, /^x-container-(?:read$|write$|meta-)/);
  fake.on('PUT', CONTAINER, (request) => {
    const { containers } = accountOf(request);
    const isNew = !containers.has(request.params.container);
    if (isNew) containers.set(request.params.container, { headers: {}, objects: new Map() });
    describe(request);
    return reply(isNew ? 201 : 202);
  });
  fake.on('POST', CONTAINER, describe);
  fake.on('HEAD', CONTAINER, (request) => {
    const { headers, objects } = containerOf(request);
    return reply(204, null, {
      ...headers,
      'x-container-object-count': String(objects.size),
      'x-container-bytes-used': String([...objects.values()].reduce((sum, { bytes }) => sum + bytes, 0)),
    });
  });
  fake.on('GET', CONTAINER, (request) =>
    listing(
      [...containerOf(request).objects.values()].map(({ body: _body, ...listed }) => listed),
      request.query,
    ),
  );
  fake.on('DELETE', CONTAINER, (request) => {
    refuseIf(containerOf(request).objects.size > 0, 409, 'There was a conflict.');
    accountOf(request).containers.delete(request.params.container);
  });

  function isSigned(request) {
    const { method, path, query, params } = request;
    const { headers, containers } = accountOf(request);
    const all = Object.entries({ ...headers, ...containers.get(params.container)?.headers });
    const expires = query.get('temp_url_expires');
    const signed = `${method}\n${expires}\n${decodeURIComponent(path.replace('/object-store', ''))}`;
    const fits = ([name, key]) =>
      /-meta-temp-url-key(?:-2)?$/.test(name) &&
      createHmac('sha256', key).update(signed).digest('hex') === query.get('temp_url_sig');
    return Number(expires) * 1000 > fake.now() && all.some(fits);
  }

  const onObject = (method, handle) =>
    fake.on(
      method,
      `${CONTAINER}/*object`,
      (request) => {
        refuseIf(!request.caller && !isSigned(request), 401, 'Temp URL invalid');
        return handle(request);
      },
      { isOpen: true },
    );
  let writes = 0;
  onObject('PUT', (request) => {
    const { body: given = '', params } = request;
    const body = typeof given === 'string' ? given : JSON.stringify(given);
    containerOf(request).objects.set(params.object, {
      name: params.object,
      body,
      bytes: Buffer.byteLength(body),
      hash: createHash('md5').update(body).digest('hex'),
      last_modified: new Date(fake.now())
        .toISOString()
        .replace('Z', String(writes++ % 1000).padStart(3, '0')),
    });
    return reply(201);
  });
  onObject('GET', (request) => reply(200, objectOf(request).body));
  onObject('DELETE', (request) => void containerOf(request).objects.delete(objectOf(request).name));
}
