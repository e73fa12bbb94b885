// Finds the calls of CloudFormation's helper scripts that would go to AWS, which knows nothing of the stack.
import {
  normalizeText,
  partsOf,
  writtenText,
  type Diagnostics,
  type Expression,
  type Position,
} from '../../../plugin.ts';
import { CFN_URL, RESOLVE } from './names.ts';

/** A stretch of a script, and the part of the template that it comes from. */
interface Fragment {
  readonly text: string;
  readonly at: Position;
}

const WRAPPERS = ['Fn::Base64', 'Fn::Sub', RESOLVE];
/** Stands for whatever another function gives. */
const COMPUTED = 'value';

/** The text that an expression spells out. Parts that are not of it go to `others`. */
function fragmentsOf(expression: Expression, others: Expression[]): Fragment[] {
  const { at } = expression;
  if (expression.kind === 'literal') return [{ text: writtenText(expression) ?? COMPUTED, at }];
  if (expression.kind === 'call') {
    const { name, argument } = expression;
    const [first, second] = argument.kind === 'list' ? argument.items : [argument];
    if (first && WRAPPERS.includes(name)) {
      if (second) others.push(second);
      return fragmentsOf(first, others);
    }
    const text = writtenText(first);
    if (name === 'Fn::Join' && text !== undefined && second?.kind === 'list')
      return second.items.flatMap((item) => [...fragmentsOf(item, others), { text, at }]);
  }
  for (const part of partsOf(expression)) others.push(part);
  return [{ text: COMPUTED, at }];
}

/** A helper's name and its options, to the end of the command. */
const COMMAND = /\bcfn-(?:init|signal|get-metadata)\b(?:[\\`^]\r?\n|(?!&&|\|\|)[^\n;])*/g;
const HUP_SECTION = /^[ \t]*\[main\](?:(?!\n[ \t]*\[)[^])*/gm;

/** The place of `word` at `offset` in a script, as exactly as the template's text allows. */
function placeOf(
  fragments: readonly Fragment[],
  offset: number,
  word: string,
  source: string,
): Position | undefined {
  let rest = offset;
  for (const { text, at } of fragments) {
    if (rest >= text.length) {
      rest -= text.length;
      continue;
    }
    let earlier = text.slice(0, rest).split(word).length - 1;
    const lines = normalizeText(source).split('\n');
    for (let line = at.line; line <= lines.length; line++) {
      const written = lines[line - 1] ?? '';
      let column = written.indexOf(word, line === at.line ? at.column - 1 : 0);
      for (; column >= 0; column = written.indexOf(word, column + 1))
        if (earlier-- === 0) return { file: at.file, line, column: column + 1 };
    }
    return at;
  }
  return undefined;
}

/** `source` is the text of the template that `expression` is from. */
export function warnOfBootScripts(expression: Expression, source: string, found: Diagnostics): void {
  const queue = [expression];
  for (const part of queue) {
    const fragments = fragmentsOf(part, queue);
    const script = fragments.map(({ text }) => text).join('');
    const warn = (offset: number, word: string, helper: string, change: string): void =>
      found.warn(
        'boot-script',
        `${helper} would call CloudFormation, which does not know this stack`,
        placeOf(fragments, offset, word, source),
        `${change} in an Fn::Sub, or with {"Ref": "${CFN_URL}"} in an Fn::Join`,
      );
    for (const { 0: command, index } of script.matchAll(COMMAND)) {
      const [helper = ''] = /^[a-z-]+/.exec(command) ?? [];
      // To cfn-signal, -s means --success.
      const [stack, url] =
        helper === 'cfn-signal' ? [/\s--stack\b/, /\s--url\b/] : [/\s(?:--stack|-s)\b/, /\s(?:--url|-u)\b/];
      const isComment = /^\s*#/.test(script.slice(script.lastIndexOf('\n', index) + 1, index));
      if (stack.test(command) && !url.test(command) && !isComment)
        warn(index, helper, helper, `Give it --url \${${CFN_URL}}`);
    }
    for (const { 0: section, index } of script.matchAll(HUP_SECTION)) {
      if (/^\s*stack\s*=/m.test(section) && !/^\s*url\s*=/m.test(section))
        warn(
          index + section.indexOf('['),
          '[main]',
          'cfn-hup',
          `Give its [main] section the line url=\${${CFN_URL}}`,
        );
    }
  }
}
