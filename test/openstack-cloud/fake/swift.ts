export function swift(fake) {
  fake.catalog.set('object-store', (project) => `/object-store/v1/AUTH_${project}`);
}
