// What CloudFormation reads into text.
import { isList, isMap, type PartialValue } from '../../../plugin.ts';

export function hasDynamicReference(value: PartialValue): boolean {
  if (typeof value === 'string') return value.includes('{{resolve:');
  return (isList(value) || isMap(value)) && [...value.values()].some(hasDynamicReference);
}

export type Piece = string | { readonly variable: string };

/** Cuts the text of an `Fn::Sub` at each `${Name}`. `${!Name}` is the text `${Name}`. */
export function substitutionPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', done)) {
    const end = text[start + 2] === '!' ? start + 2 : text.indexOf('}', start);
    if (end < 0) break;
    const piece = text[end] === '!' ? '${' : { variable: text.slice(start + 2, end).trim() };
    pieces.push(text.slice(done, start), piece);
    done = end + 1;
  }
  return [...pieces, text.slice(done)];
}

export function variablesOf(pieces: readonly Piece[]): Set<string> {
  return new Set(pieces.flatMap((piece) => (typeof piece === 'string' ? [] : piece.variable)));
}

/** `Resource.Attribute` as its two names. The attribute's own name may hold dots. */
export function splitAttribute(text: string): [resource: string, attribute?: string] {
  const dot = text.indexOf('.');
  return dot < 0 ? [text] : [text.slice(0, dot), text.slice(dot + 1)];
}
