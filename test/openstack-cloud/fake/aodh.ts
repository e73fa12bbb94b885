// Written from Aodh's API reference. No real one has been compared with it.
import { refuseIf } from './cloud.ts';

const ALARMS = '/alarming/v2/alarms';

export function aodh(fake) {
  fake.catalog.set('alarming', () => '/alarming');
  const view = ({ id, ...alarm }) => ({ ...alarm, alarm_id: id });
  function checked(alarm) {
    refuseIf(!alarm.name || !alarm[`${alarm.type}_rule`], 400, 'Mandatory field missing.');
    refuseIf('id' in alarm, 400, 'Unknown attribute for argument data: id');
    return { state: 'insufficient data', description: `A ${alarm.type} alarm`, ...alarm };
  }
  fake.on('GET', ALARMS, ({ query }) => {
    refuseIf(
      [...query.keys()].some((key) => !key.startsWith('q.')),
      400,
      'Unknown argument',
    );
    return fake
      .all('alarm', (one) => query.size === 0 || one[query.get('q.field')] === query.get('q.value'))
      .map(view);
  });
  fake.on('POST', ALARMS, ({ body }) => view(fake.add('alarm', checked(body))));
  // It takes the place of the whole alarm.
  fake.on('PUT', `${ALARMS}/:id`, ({ body, params }) =>
    view(fake.add('alarm', { ...checked(body), id: fake.need('alarm', params.id).id })),
  );
  fake.collection(ALARMS, 'alarm', { one: '', view });
}
