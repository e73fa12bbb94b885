// Written from Designate's API reference. No real one has been compared with it.
import { refuseIf } from './cloud.ts';

export function designate(fake) {
  fake.catalog.set('dns', () => '/dns');
  function collection(path, table, check, more = {}) {
    function pending(id) {
      fake.later(3, () => Object.assign(fake.table(table).get(id) ?? {}, { status: 'ACTIVE' }));
      return { status: 'PENDING' };
    }
    fake.collection(`/dns/v2${path}`, table, {
      ...more,
      one: '',
      create(given) {
        check(given);
        const twins = fake.all(table, ({ name, type }) => name === given.name && type === given.type);
        refuseIf(twins.length > 0, 409, `Duplicate ${table}`);
        return { serial: 1, ...pending(given.id) };
      },
      update: ({ id }) => pending(id),
      remove(item) {
        item.status = 'PENDING';
        fake.later(3, () => fake.table(table).delete(item.id));
        return false;
      },
    });
  }
  collection('/zones', 'zone', ({ type, email, masters }) =>
    refuseIf(
      type === 'PRIMARY' ? !email || masters : email || !masters,
      400,
      'Provided object is not valid.',
    ),
  );
  collection(
    '/zones/:zone_id/recordsets',
    'recordset',
    ({ name, zone_id: zone }) =>
      refuseIf(
        !name.endsWith(fake.need('zone', zone).name),
        400,
        'RecordSet is not contained within its zone',
      ),
    { under: 'zone_id' },
  );
}
