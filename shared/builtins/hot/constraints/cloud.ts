/** The kinds of thing that only a cloud can vouch for, by service. */
const KINDS: Readonly<Record<string, string>> = {
  barbican: 'container secret',
  blazar: 'reservation',
  cinder: 'backup qos_specs snapshot volume vtype',
  designate: 'zone',
  glance: 'image',
  ironic: 'node portgroup',
  keystone: 'domain group project region role service user',
  magnum: 'cluster_template',
  manila: 'share_network share_snapshot share_type',
  mistral: 'workflow',
  monasca: 'notification',
  neutron:
    'address_scope flow_classifier network port port_pair port_pair_group qos_policy router security_group segment subnet subnetpool',
  'neutron.lbaas': 'listener loadbalancer pool provider',
  'neutron.taas': 'tap_flow tap_service',
  nova: 'flavor host keypair network server',
  octavia: 'flavor flavorprofile l7policy listener loadbalancer pool',
  sahara: 'cluster cluster_template data_source image job_binary job_type plugin',
  senlin: 'cluster policy policy_type profile profile_type',
  trove: 'flavor',
  zaqar: 'queue',
};

export const CLOUD_CONSTRAINT_NAMES: readonly string[] = Object.entries(KINDS).flatMap(([service, kinds]) =>
  kinds.split(' ').map((kind) => `${service}.${kind}`),
);
