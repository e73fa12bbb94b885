// How stacks, values and events read as text.
import { jsonText } from '../../shared/values/text.ts';
import { type Value, type ValueMap } from '../../shared/values/values.ts';
import { member, pathOf, type EventReply, type OutputReply, type StackReply } from './replies.ts';
import { columns } from './terminal.ts';

export function valueText(value: Value): string {
  return typeof value === 'string' ? value : jsonText(value, { spaced: true });
}

export function outputValues(outputs: readonly OutputReply[]): ValueMap {
  return new Map(outputs.map(({ output_key, raw }) => [output_key, member(raw, 'output_value')]));
}

export function outputErrors(outputs: readonly OutputReply[]): string[] {
  return outputs.flatMap(({ output_key, output_error }) =>
    output_error ? `The output "${output_key}" has no value: ${output_error}` : [],
  );
}

export function valueLines(values: ValueMap): string[] {
  return columns(Array.from(values, ([name, value]) => [name, valueText(value)]));
}

export function section(title: string, values: ValueMap): string[] {
  return values.size === 0 ? [] : [`${title}:`, ...valueLines(values).map((line) => `  ${line}`)];
}

export function markedIf(simulated: boolean, text: string): string {
  return simulated ? `${text} (simulated)` : text;
}

export function statusText({ stack_status, simulated }: StackReply): string {
  return markedIf(simulated, stack_status);
}

/** The longest status. */
const STATUS_WIDTH = 'ROLLBACK_IN_PROGRESS'.length;

/** Heat's reason for an event that needs none. */
export function reasonText(reason: string): string {
  return reason === 'state changed' ? '' : reason;
}

export function statusLine(time: string, status: string, subject: string, reason: string): string {
  return `${time}  ${status.padEnd(STATUS_WIDTH)}  ${subject}  ${reasonText(reason)}`.trimEnd();
}

export function eventLine(event: EventReply, time = event.event_time): string {
  return statusLine(time, event.resource_status, pathOf(event), event.resource_status_reason);
}

export function clockText(time: string | number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

/** "1h 5m", "4m 10s", "9s". */
export function durationText(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** An argument in a command that is suggested to the user. */
export function shellWord(text: string): string {
  return /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
