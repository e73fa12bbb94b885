// Makes up what AWS would have said of a resource, in the shapes that templates take apart.
import {
  declared,
  fromJs,
  type ActionContext,
  type Findings,
  type Json,
  type JsonObject,
} from '../../plugin.ts';
import { partitionOf } from '../cloudformation/format/partitions.ts';
import { hexDigest } from '../common/types/digest.ts';
import { documentOf, textOfScalar, valueAt } from './common/documents.ts';
import { arnFrom, refOf } from './common/identity.ts';
import { nameFor, nameProperty } from './common/names.ts';
import type { AwsSchema, Shape } from './schemas/schema.ts';

/** How EC2's IDs start, by the name of what they identify. */
const ID_PREFIXES: Readonly<Record<string, string>> = {
  Allocation: 'eipalloc',
  DefaultNetworkAcl: 'acl',
  DefaultSecurityGroup: 'sg',
  EIPAssociation: 'eipassoc',
  Group: 'sg',
  Instance: 'i',
  InternetGateway: 'igw',
  LaunchTemplate: 'lt',
  NatGateway: 'nat',
  NetworkAcl: 'acl',
  NetworkInterface: 'eni',
  RouteTable: 'rtb',
  SecurityGroup: 'sg',
  SecurityGroupEgress: 'sgr',
  SecurityGroupIngress: 'sgr',
  SubnetRouteTableAssociation: 'rtbassoc',
  TransitGateway: 'tgw',
  VPCEndpoint: 'vpce',
  Volume: 'vol',
};

/** For common types whose schemas give none. */
const ARNS: Readonly<Record<string, string>> = {
  'AWS::ElasticLoadBalancingV2::Listener': 'listener/app/${Name}/${Id}/${Id}',
  'AWS::ElasticLoadBalancingV2::LoadBalancer': 'loadbalancer/app/${Name}/${Id}',
  'AWS::ElasticLoadBalancingV2::TargetGroup': 'targetgroup/${Name}/${Id}',
};

/** Kept as the state, so that an update makes up the same values. */
interface Seed extends JsonObject {
  readonly name: string;
  readonly token: string;
}

class Invention {
  private readonly service: string;
  private readonly kind: string;
  private readonly given: JsonObject;

  constructor(
    private readonly schema: AwsSchema,
    private readonly context: ActionContext,
    private readonly seed: Seed,
  ) {
    const [, service = '', kind = ''] = schema.type.split('::');
    this.service = service.toLowerCase().replace(/v2$/, '');
    this.kind = kind;
    this.given = documentOf(context.properties);
  }

  /** The template's own value if it has one. */
  value(path: string, shape: Shape = 'string'): Json {
    return (
      valueAt(this.given, path.replaceAll('.', '/')) ?? this.shaped(path.replace(/.*[./]/, ''), shape, 0)
    );
  }

  private shaped(name: string, shape: Shape, depth: number): Json {
    if (shape === 'string') return this.text(name);
    if (shape === 'boolean') return false;
    if (shape === 'integer' || shape === 'number') return name.endsWith('Port') ? 443 : 1;
    if (typeof shape === 'string' || 'map' in shape || depth > 3) return {};
    if ('list' in shape) return [this.shaped(name.replace(/(?<=ss)es$|s$/, ''), shape.list, depth)];
    if ('oneOf' in shape) return this.shaped(name, shape.oneOf[0] ?? 'string', depth);
    const fields = Object.entries(this.schema.structures[shape.structure] ?? {});
    return Object.fromEntries(fields.map(([key, field]) => [key, this.shaped(key, field.shape, depth + 1)]));
  }

  private text(name: string): string {
    const { region, account, availabilityZones } = this.context.stack.location;
    const { urlSuffix } = partitionOf(region);
    const host = `${this.service}.${region}.${urlSuffix}`;
    const byte = 4 + (Number.parseInt(this.hex(name, 2), 16) % 250);
    if (/Arn$/i.test(name))
      return name === 'StreamArn' ? `${this.arn()}/stream/${this.hex(name, 8)}` : this.arn();
    if (name === 'QueueUrl') return `https://${host}/${account}/${this.seed.name}`;
    if (/Ur[li]$/i.test(name)) return `https://${this.seed.name.toLowerCase()}.${host}`;
    if (/Ipv6/i.test(name)) return name.includes('Cidr') ? '2001:db8::/56' : `2001:db8::${byte}`;
    if (/Cidr(?:Block)?$/.test(name)) return textOfScalar(this.given.DestinationCidrBlock) ?? '10.0.0.0/16';
    if (/Ip(?:Address)?$/.test(name)) return `${name.includes('Public') ? '203.0.113' : '10.0.0'}.${byte}`;
    if (name === nameProperty(this.schema.type)) return this.seed.name;
    if (/(?:Dns|Domain|Host)Name$|Address$|Endpoint$/i.test(name))
      return `${this.seed.name.toLowerCase()}.${host}`;
    if (name.endsWith('AvailabilityZone')) return availabilityZones[0] ?? `${region}a`;
    if (/(?:Account|Owner)(?:Id)?$/.test(name)) return account;
    if (name.endsWith('Region')) return region;
    if (name.endsWith('Port')) return '443';
    if (/Version(?:Number)?$/.test(name)) return '1';
    if (/(?:Time|At|Date)$/.test(name)) return new Date(this.context.startedAt).toISOString();
    if (name.endsWith('FullName')) return this.arn().replace(/.*:(?:loadbalancer\/)?/, '');
    if (/Name$|Identifier$/.test(name)) return this.seed.name;
    if (/Id$/i.test(name) || Object.hasOwn(ID_PREFIXES, name))
      return this.id(name.replace(/Id$/i, '') || this.kind);
    return `simulated-${name}`;
  }

  private id(of: string): string {
    if (this.service !== 'ec2') return this.hex(of, 16);
    const prefix = declared(ID_PREFIXES, of) ?? of.toLowerCase();
    return `${prefix}-${this.hex(prefix, 17)}`;
  }

  private arn(): string {
    const resource = declared(ARNS, this.schema.type) ?? `${this.kind.toLowerCase()}/\${Name}`;
    const template =
      this.schema.arn ?? `arn:\${Partition}:${this.service}:\${Region}:\${Account}:${resource}`;
    const isLast = (part: string): boolean => template.endsWith(`\${${part}}`);
    return arnFrom(template, this.context, (part) => {
      const given = textOfScalar(declared(this.given, part));
      if (given !== undefined) return given;
      if (part.endsWith('WithPath')) return (textOfScalar(this.given.Path) ?? '/').slice(1) + this.seed.name;
      const isNamed = isLast(part) && this.schema.arn && nameProperty(this.schema.type);
      return part.endsWith('Id') && !isNamed ? this.text(part) : this.seed.name.replace(/^\//, '');
    });
  }

  private hex(purpose: string, length: number): string {
    return hexDigest(`${this.seed.token} ${purpose}`, length);
  }
}

export function simulate(schema: AwsSchema, context: ActionContext): Findings {
  const ownName = [`${schema.type.split('::').at(-1)}Name`, 'Name']
    .map((key) => context.properties.get(key))
    .find((value) => typeof value === 'string');
  const name = (nameProperty(schema.type) ? undefined : ownName) ?? nameFor(schema.type, context);
  const seed = (context.state as Seed | undefined) ?? { name, token: context.token };
  const invention = new Invention(schema, context, seed);
  const paths = schema.identifier.length > 0 ? schema.identifier : ['Id'];
  const identifier = paths.map((path) => textOfScalar(invention.value(path))).join('|');
  const refParts = (schema.ref ?? []).map((path) => [
    path,
    path === 'EventBusName' ? (context.properties.string(path) ?? 'default') : invention.value(path),
  ]);
  const attributes = Object.entries(schema.attributes).map(
    ([key, { shape }]) => [key, fromJs(invention.value(key, shape))] as const,
  );
  return {
    physicalId: refOf(schema, identifier, Object.fromEntries(refParts) as JsonObject),
    state: seed,
    attributes: Object.fromEntries(attributes),
  };
}
