// Rewrites object literals that Node 20 makes slowly, into ones that mean the same.
import { parse } from 'acorn';
import { simple } from 'acorn-walk';

const isSpread = ({ type }) => type === 'SpreadElement';
const namesPrototype = ({ key, computed }) => !computed && (key?.name ?? key?.value) === '__proto__';
/** A spread would call a getter, and a method knows the object that it was written in. */
const isData = ({ kind, method } = {}) => kind === 'init' && !method;

/**
 * `{ ...a, b }` gives every object that it makes a hidden class of its own, which is slow to make and to read. A
 * literal that starts by naming its usual prototype shares its class.
 */
function sharingShape({ start, properties }) {
  const extendsCopy = properties.length > 1 && isSpread(properties[0]);
  return extendsCopy ? [[start + 1, ' __proto__: Object.prototype,']] : [];
}

/** Each property after a spread is a call into V8's runtime. `{ ...a, ...{ b, c } }` makes none. */
function spreadingTheRest({ properties }) {
  const first = properties.findIndex(isSpread);
  const rest = first < 0 ? [] : properties.slice(first);
  return rest.flatMap((one, index) => [
    ...(isData(one) && !isData(rest[index - 1]) ? [[one.start, '...{ ']] : []),
    ...(isData(one) && !isData(rest[index + 1]) ? [[one.end, ' }']] : []),
  ]);
}

/** The same script, line for line. */
export function withSharedShapes(script) {
  const insertions = [];
  simple(parse(script, { ecmaVersion: 'latest' }), {
    ObjectExpression(literal) {
      if (!literal.properties.some(namesPrototype))
        insertions.push(...sharingShape(literal), ...spreadingTheRest(literal));
    },
  });
  insertions.sort(([a], [b]) => a - b);
  return [[0, ''], ...insertions]
    .map(([from, text], index) => text + script.slice(from, insertions[index]?.[0]))
    .join('');
}
