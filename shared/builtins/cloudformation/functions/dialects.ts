// Which formats have a function, and where the AWS format departs from Heat.
import { scalarText, type Availability, type FunctionCall, type PartialValue } from '../../../plugin.ts';
import { asText } from '../../common/functions/arguments.ts';
import { HOT } from '../../hot/format/versions.ts';
import { CFN, HEAT_CFN } from '../format/names.ts';

export const AWS_ONLY: readonly Availability[] = [{ format: CFN }];
export const BOTH_FORMATS: readonly Availability[] = [...AWS_ONLY, { format: HEAT_CFN }];

/** Both formats, and HOT before the version that removed the function. */
export function alsoInHot(until: string = HOT.juno): readonly Availability[] {
  return [...BOTH_FORMATS, { format: 'hot', until }];
}

export function isAws(call: FunctionCall): boolean {
  return call.stack.template.format === CFN;
}

/** Text. The AWS format also takes a number or a boolean for it. */
export function asFormatText(call: FunctionCall, value: PartialValue, what: string): string {
  return (isAws(call) ? scalarText(value) : undefined) ?? asText(call, value, what);
}
