// Written from Barbican's API reference. No real one has been compared with it.
import { refuseIf, reply } from './cloud.ts';

const V = '/key-manager/v1';

export function barbican(fake) {
  fake.catalog.set('key-manager', () => '/key-manager');
  for (const table of ['secret', 'container']) {
    const path = `${V}/${table}s`;
    const reference = (id) => ({ [`${table}_ref`]: `https://inside.invalid/v1/${table}s/${id}` });
    const view = ({
      id,
      payload,
      payload_content_type: type,
      payload_content_encoding: _encoding,
      ...item
    }) => ({
      ...item,
      ...reference(id),
      ...(payload && { content_types: { default: type } }),
    });
    fake.on('POST', path, ({ body }) => {
      refuseIf(body.payload && !body.payload_content_type, 400, 'payload_content_type must be supplied');
      for (const one of body.secret_refs ?? []) fake.need('secret', one.secret_ref.split('/v1/secrets/')[1]);
      return reply(201, reference(fake.add(table, { ...body, status: 'ACTIVE' }).id));
    });
    fake.on('GET', path, ({ query }) => {
      const [all, offset] = [fake.all(table), Number(query.get('offset'))];
      const next =
        offset + 2 < all.length
          ? `https://inside.invalid/v1/${table}s?limit=2&offset=${offset + 2}`
          : undefined;
      return { [`${table}s`]: all.slice(offset, offset + 2).map(view), next };
    });
    fake.collection(path, table, { one: '', view });
  }
  fake.on('GET', `${V}/secrets/:id/payload`, ({ params, headers }) => {
    const {
      payload,
      payload_content_type: type,
      payload_content_encoding: encoding,
    } = fake.need('secret', params.id);
    refuseIf(headers.accept !== type, 406, 'Not Acceptable');
    return reply(200, Buffer.from(payload, encoding ?? 'utf8').toString());
  });
}
