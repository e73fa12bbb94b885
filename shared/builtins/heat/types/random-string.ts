import {
  fromJs,
  type ActionContext,
  type Finished,
  type Properties,
  type PropertySchema,
  type ResourceContext,
  type ResourcePlugin,
} from '../../../plugin.ts';
import { physicalName, stored } from '../../common/types/actions.ts';
import { randomCharacters, randomIndex } from '../../common/types/random.ts';
import { between, oneOf } from '../../common/types/schemas.ts';

const LOWERCASE = 'abcdefghijklmnopqrstuvwxyz';
const UPPERCASE = LOWERCASE.toUpperCase();
const DIGITS = '0123456789';
const CLASSES = new Map([
  ['lettersdigits', LOWERCASE + UPPERCASE + DIGITS],
  ['letters', LOWERCASE + UPPERCASE],
  ['lowercase', LOWERCASE],
  ['uppercase', UPPERCASE],
  ['digits', DIGITS],
  ['hexdigits', `${DIGITS}ABCDEF`],
  ['octdigits', '01234567'],
]);

interface Pool {
  readonly alphabet: readonly string[];
  readonly min: number;
}

function poolsOf(properties: Properties): Pool[] {
  const pool = (entry: Properties, characters = ''): Pool => ({
    alphabet: [...new Set(characters)],
    min: entry.number('min') ?? 1,
  });
  return [
    ...properties.sections('character_sequences').map((entry) => pool(entry, entry.string('sequence'))),
    ...properties
      .sections('character_classes')
      .map((entry) => pool(entry, CLASSES.get(entry.string('class') ?? 'lettersdigits'))),
  ];
}

function generate(context: ResourceContext): string {
  const pools = poolsOf(context.properties);
  const required = pools.flatMap(({ alphabet, min }) => randomCharacters(context, alphabet, min));
  const everything = [...new Set(pools.flatMap(({ alphabet }) => alphabet))];
  const rest = (context.properties.number('length') ?? 0) - required.length;
  const characters = randomCharacters(context, everything, rest);
  for (const character of required)
    characters.splice(randomIndex(context, characters.length + 1), 0, character);
  return characters.join('');
}

function storedValue({ state }: ResourceContext): string | undefined {
  return stored<{ value: string }>(state).value;
}

function keepOrGenerate(context: ActionContext): Finished {
  const value = storedValue(context) ?? generate(context);
  return { done: true, state: { value }, attributes: { value } };
}

const minimum: PropertySchema = {
  type: 'integer',
  description: 'How many of these characters the string holds at least.',
  default: 1n,
  constraints: between(1n, 512n),
};

export const randomString: ResourcePlugin = {
  type: 'OS::Heat::RandomString',
  description: 'A random string, such as a password. It keeps its value until a property changes.',
  properties: {
    length: {
      type: 'integer',
      description: 'How many characters.',
      default: 32n,
      constraints: between(1n, 512n),
    },
    character_classes: {
      type: 'list',
      description: 'Named sets of characters to draw from.',
      default: fromJs([{ class: 'lettersdigits', min: 1 }]),
      items: {
        type: 'map',
        schema: {
          class: {
            type: 'string',
            description: 'The name of the set.',
            default: 'lettersdigits',
            constraints: oneOf(...CLASSES.keys()),
          },
          min: minimum,
        },
      },
    },
    character_sequences: {
      type: 'list',
      description: 'Other sets of characters to draw from.',
      items: {
        type: 'map',
        schema: {
          sequence: { type: 'string', description: 'The characters of the set.', required: true },
          min: minimum,
        },
      },
    },
    salt: { type: 'string', description: 'Change it to get a new string. Its value is not used.' },
  },
  attributes: {
    value: { type: 'string', description: 'The string, which is also the reference.', secret: true },
  },
  validate(context) {
    const pools = poolsOf(context.properties);
    const empty = pools.findIndex(({ alphabet }) => alphabet.length === 0);
    if (pools.length === 0) context.error('There are no characters to draw from', 'character_classes');
    if (empty >= 0) context.error('A character sequence is empty', 'character_sequences', empty, 'sequence');
    const least = pools.reduce((sum, { min }) => sum + min, 0);
    const length = context.properties.number('length') ?? least;
    if (length < least) {
      context.error(
        `The length ${length} is less than the ${least} characters that the classes and sequences require`,
        'length',
      );
    }
  },
  create: (context) => ({ ...keepOrGenerate(context), physicalId: physicalName(context) }),
  adopt: keepOrGenerate,
  referenceId: (context) => storedValue(context) ?? context.physicalId ?? null,
};
