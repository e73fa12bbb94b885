export function glance(fake) {
  fake.catalog.set('image', () => '/image');
  for (const name of ['cirros', 'debian-12']) fake.add('image', { name, status: 'active' });
  fake.collection('/image/v2/images', 'image', { one: '' });
}
