import { flagOf, messageOf } from '../../shared/values/thrown.ts';

/** One line of JSON, which CloudWatch Logs indexes by field. Give it names and keys, never a user's values. */
export function log(level: 'INFO' | 'ERROR', message: string, fields: object): void {
  process.stdout.write(`${JSON.stringify({ level, message, ...fields })}\n`);
}

export function logError(error: unknown, fields: object): void {
  const stack = flagOf(error, 'stack');
  log('ERROR', typeof stack === 'string' ? stack : messageOf(error), fields);
}
