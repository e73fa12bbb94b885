import { refuseIf } from './cloud.ts';

const V = '/volume/v3/:project';

export function cinder(fake) {
  fake.catalog.set('volumev3', (project) => `/volume/v3/${project}`);
  fake.on('GET', '/volume/v3', () => ({ versions: [{ version: '3.70' }] }));
  fake.on('GET', `${V}/limits`, () => ({ limits: { absolute: { maxTotalVolumes: -1 } } }));
  fake.on('GET', `${V}/messages`, () => ({ messages: [] }));
  fake.add('volume_type', { name: '__DEFAULT__' });
  fake.collection(`${V}/types`, 'volume_type');
  const soon = (table, id, members) =>
    fake.later(2, () => Object.assign(fake.table(table).get(id) ?? {}, members));
  fake.hasBackups = true;
  fake.collection(`${V}/backups`, 'backup', {
    create({ id, volume_id: volume }) {
      soon(
        'backup',
        id,
        fake.hasBackups
          ? { status: 'available' }
          : { status: 'error', fail_reason: 'Service not found for creating backup.' },
      );
      return { status: 'creating', size: fake.need('volume', volume).size };
    },
  });
  fake.collection(`${V}/volumes`, 'volume', {
    create(given) {
      soon('volume', given.id, { status: 'available' });
      const size = given.size ?? fake.need('volume', given.source_volid).size;
      return {
        description: null,
        metadata: {},
        ...given,
        size,
        status: 'creating',
        attachments: [],
        volume_type: '__DEFAULT__',
        bootable: String(!!given.imageRef),
        encrypted: false,
      };
    },
    remove(volume) {
      refuseIf(
        !['available', 'error'].includes(volume.status),
        400,
        'Invalid volume: Volume status must be available or error',
      );
      volume.status = 'deleting';
      fake.later(2, () => fake.table('volume').delete(volume.id));
      return false;
    },
  });
  fake.on('POST', `${V}/volumes/:id/action`, ({ params, body }) => {
    const volume = fake.need('volume', params.id);
    const { 'os-extend': extend, 'os-update_readonly_flag': flag } = body;
    if (flag) volume.metadata = { ...volume.metadata, readonly: flag.readonly ? 'True' : 'False' };
    if (!extend) return;
    soon('volume', volume.id, { status: volume.status, size: extend.new_size });
    volume.status = 'extending';
  });
}
