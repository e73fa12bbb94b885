// Directives, and the tags and anchors that are written before a node.
import { mistake } from '../values/diagnostics.ts';
import { isSeparator, type Cursor } from './yaml-cursor.ts';
import { STANDARD_TAGS, type Alias, type Labels, type NodeBuilder } from './yaml-nodes.ts';
import { QUOTE_IT } from './yaml-text.ts';

const NAME = /[\w-]*/y;
const TAG_HANDLE = /!(?:[\w-]*!)?/y;
const TAG_SUFFIX = /[\w\-;/?:@&=+$.%!~*'()]*/y;
const VERBATIM_TAG = /!<[\w\-;/?:@&=+$.%!~*'(),[\]]+>/y;
const VERSION_DIRECTIVE = /%YAML[ \t]+1\.[12]\b/y;
const TAG_DIRECTIVE = /%TAG[ \t]+!(?:[\w-]*!)?[ \t]+\S{1,1024}/y;

export class LabelReader {
  readonly #prefixes = new Map([
    ['!', '!'],
    ['!!', STANDARD_TAGS],
  ]);

  constructor(
    private readonly cursor: Cursor,
    private readonly builder: NodeBuilder,
  ) {}

  /** Reads the `%YAML` and `%TAG` lines at the top of the file. */
  directives(): void {
    const { cursor } = this;
    cursor.skipSpace();
    if (cursor.peek() !== '%') return;
    while (cursor.peek() === '%' && cursor.column === 0) {
      const [, handle, prefix] = cursor.take(TAG_DIRECTIVE).split(/[ \t]+/);
      if (handle && prefix) this.#prefixes.set(handle, prefix);
      else if (!cursor.take(VERSION_DIRECTIVE)) {
        throw cursor.error('a line that starts with "%" must be %YAML 1.1, %YAML 1.2 or %TAG', QUOTE_IT);
      }
      cursor.atIndent = false;
      cursor.skipSpace();
    }
    if (cursor.column !== 0 || !cursor.sees('---')) throw cursor.error('"---" must follow a "%" directive');
  }

  /** The tag and anchor that come next. Outside brackets, it stops at the end of their line. */
  labels(): Labels | undefined {
    const { cursor } = this;
    let labels: Labels | undefined;
    while (cursor.peek() === '&' || cursor.peek() === '!') {
      const at = cursor.locate(cursor.offset);
      const label: Labels = cursor.peek() === '&' ? { at, anchor: this.#name() } : { at, tag: this.#tag() };
      if (label.anchor) this.builder.openAnchor(label.anchor, at);
      labels = joinLabels(labels, label);
      cursor.atIndent = false;
      cursor.skipSpace();
      if (cursor.atIndent && !cursor.inFlow) break;
    }
    return labels;
  }

  alias(): Alias {
    return { kind: 'alias', at: this.cursor.locate(this.cursor.offset), name: this.#name() };
  }

  #name(): string {
    const { cursor } = this;
    const mark = cursor.peek();
    const start = cursor.offset++;
    const name = cursor.take(NAME);
    if (name && (isSeparator(cursor.peek()) || '?:,]}%@`'.includes(cursor.peek()))) return name;
    throw cursor.error(
      `"${mark}" must be followed by a name of letters, digits, "-" and "_"`,
      QUOTE_IT,
      start,
    );
  }

  #tag(): string {
    const { cursor } = this;
    const start = cursor.offset;
    const verbatim = cursor.take(VERBATIM_TAG).slice(2, -1);
    const handle = verbatim ? '' : cursor.take(TAG_HANDLE);
    const suffix = verbatim || cursor.take(TAG_SUFFIX);
    const prefix = verbatim ? '' : this.#prefixes.get(handle);
    const ends = isSeparator(cursor.peek()) || (cursor.inFlow && cursor.peek() === ',');
    if (!ends || prefix === undefined || (suffix === '' && handle !== '!')) {
      const hint = `Leave a space after a tag. If this is not one, put the text in quotes`;
      throw cursor.error('"!" starts a tag, and this one is malformed', hint, start);
    }
    return suffix === '' ? '!' : prefix + suffix;
  }
}

export function joinLabels(first: Labels | undefined, second: Labels | undefined): Labels | undefined {
  if (!first || !second) return first ?? second;
  if (first.tag && second.tag) {
    const hint = 'Write the outer function in full, as a key whose value has the other tag';
    throw mistake('yaml-syntax', `Bad YAML: ${second.tag} is a second tag on one value`, second.at, hint);
  }
  if (first.anchor && second.anchor)
    throw mistake('yaml-syntax', 'Bad YAML: a value has two anchors', second.at);
  return { ...first, ...second, at: first.at };
}
