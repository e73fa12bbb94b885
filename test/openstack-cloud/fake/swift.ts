// Swift with temporary URLs. It keeps versions if `fake.swift.hasVersions`. Headers hold bytes, as they do on the wire.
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
  fake.swift = { hasVersions: false, tempurl: { allowed_digests: ['sha1', 'sha256'] } };
  fake.on('GET', '/object-store/info', () => ({ swift: {}, tempurl: fake.swift.tempurl }));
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
  fake.on('POST', CONTAINER, (request) => {
    refuseIf(
      request.headers['x-versions-location'] && !fake.swift.hasVersions,
      412,
      'Versioned Writes is disabled',
    );
    assign(containerOf(request).headers, request.headers, /^x-versions-location$/);
    describe(request);
  });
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
      [...containerOf(request).objects.values()].map(({ body: _body, stamp: _stamp, ...listed }) => listed),
      request.query,
    ),
  );
  fake.on('DELETE', CONTAINER, (request) => {
    refuseIf(containerOf(request).objects.size > 0, 409, 'There was a conflict.');
    accountOf(request).containers.delete(request.params.container);
  });

  function isSigned(request) {
    const { method, query, params } = request;
    const { headers, containers } = accountOf(request);
    const all = Object.entries({ ...headers, ...containers.get(params.container)?.headers });
    const expires = query.get('temp_url_expires');
    const prefix = query.get('temp_url_prefix');
    const covered = `/v1/${params.account}/${params.container}/${prefix ?? params.object}`;
    const signed = `${method}\n${expires}\n${prefix === null ? '' : 'prefix:'}${covered}`;
    const digest = fake.swift.tempurl?.allowed_digests ? 'sha256' : 'sha1';
    const fits = ([name, key]) =>
      /-meta-temp-url-key(?:-2)?$/.test(name) &&
      createHmac(digest, key).update(signed).digest('hex') === query.get('temp_url_sig');
    return Number(expires) * 1000 > fake.now() && params.object.startsWith(prefix ?? '') && all.some(fits);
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
  /** Swift's times have five decimals. */
  let tick = 0;
  onObject('PUT', (request) => {
    const { body: given = '', params } = request;
    const body = typeof given === 'string' ? given : JSON.stringify(given);
    const { headers, objects } = containerOf(request);
    tick = Math.max(tick + 1, fake.now() * 100);
    const stamp = String(tick).replace(/\d{5}$/, '.$&');
    const last_modified = `${new Date(Math.floor(tick / 100)).toISOString().slice(0, 19)}${stamp.slice(-6)}0`;
    const old = headers['x-versions-location'] && objects.get(params.object);
    if (old) {
      const name = `${old.name.length.toString(16).padStart(3, '0')}${old.name}/${old.stamp}`;
      objects.set(name, { ...old, name, last_modified });
    }
    objects.set(params.object, {
      name: params.object,
      body,
      stamp,
      bytes: Buffer.byteLength(body),
      hash: createHash('md5').update(body).digest('hex'),
      last_modified,
    });
    return reply(201);
  });
  onObject('GET', (request) => reply(200, objectOf(request).body, { etag: objectOf(request).hash }));
  onObject('HEAD', (request) => reply(200, null, { 'content-length': String(objectOf(request).bytes) }));
  onObject('DELETE', (request) => void containerOf(request).objects.delete(objectOf(request).name));
}
