heat_template_version: 2021-04-16
description: Older spellings, blanks, and properties that are left to their defaults.

resources:
  net: {type: OS::Neutron::Net, properties: {name: own, shared: 'False'}}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network_id: own, cidr: 10.0.0.0/24, prefixlen: null, dns_nameservers: '10.0.0.2,10.0.0.3'}
  router: {type: OS::Neutron::Router, properties: {name: edge}}
  gateway: {type: OS::Neutron::RouterGateway, properties: {router_id: edge, network_id: public}}
  uplink: {type: OS::Neutron::RouterInterface, properties: {router_id: edge, subnet_id: {get_resource: subnet}}}
  group:
    type: OS::Neutron::SecurityGroup
    properties:
      name: web
      rules: [{protocol: icmp, port_range_min: -1, remote_ip_prefix: 192.0.2.7}, {remote_ip_prefix: ''}]
  rule: {type: OS::Neutron::SecurityGroupRule, properties: {security_group: web}}
  port:
    type: OS::Neutron::Port
    properties: {network_id: own, network: '', fixed_ips: [{subnet_id: {get_resource: subnet}, ip_address: ''}]}
  ip: {type: OS::Neutron::FloatingIP, properties: {floating_network_id: public}}
  link:
    type: OS::Neutron::FloatingIPAssociation
    properties: {floatingip_id: {get_resource: ip}, port_id: {get_resource: port}, fixed_ip_address: ''}
  key: {type: OS::Nova::KeyPair, properties: {name: ops, public_key: ssh-ed25519 AAAA}}
  apart: {type: OS::Nova::ServerGroup}
  server:
    type: OS::Nova::Server
    properties:
      flavor: small
      image_update_policy: null
      networks: [{uuid: own, fixed_ip: '', port_extra_properties: {}}]
      block_device_mapping: [{volume_size: 1}]
      block_device_mapping_v2: [{image_id: linux}]
  volume: {type: OS::Cinder::Volume, properties: {size: 1, image: '', metadata: {a: b}}}
  mount:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: volume}}
  box: {type: OS::Swift::Container}
  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}, vip_address: ''}}
  listener:
    type: OS::Neutron::LBaaS::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN, tenant_id: ''}
  member: {type: OS::Octavia::PoolMember, properties: {pool: {get_resource: pool}, address: 10.0.0.9, protocol_port: 80}}
  monitor:
    type: OS::Octavia::HealthMonitor
    properties: {pool: {get_resource: pool}, type: HTTP, delay: 10, timeout: 5, max_retries: 30}
  alarm:
    type: OS::Ceilometer::Alarm
    properties:
      meter_name: cpu_util
      matching_metadata: {metadata.user_metadata.group: web}
      comparison_operator: gt
      threshold: 50
