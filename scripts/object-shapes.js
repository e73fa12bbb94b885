// In Node 20, `{ ...a, b }` gives every object that it makes a hidden class of its own. Making one is slow, and so is
// each later read of it. A literal that starts by naming its usual prototype means the same, and shares its class.
import { parse } from 'acorn';
import { simple } from 'acorn-walk';

const namesPrototype = ({ key, computed }) => !computed && (key?.name ?? key?.value) === '__proto__';

/** The same script, line for line. */
export function withSharedShapes(script) {
  const starts = [];
  simple(parse(script, { ecmaVersion: 'latest' }), {
    ObjectExpression({ start, properties }) {
      const extendsCopy = properties.length > 1 && properties[0].type === 'SpreadElement';
      if (extendsCopy && !properties.some(namesPrototype)) starts.push(start + 1);
    },
  });
  starts.sort((a, b) => a - b);
  return [0, ...starts]
    .map((from, index) => script.slice(from, starts[index]))
    .join(' __proto__: Object.prototype,');
}
