// Reading errors that plugins and the AWS SDK throw.
import { flagOf } from '../../values/thrown.ts';

const THROTTLING =
  /Throttl|TooManyRequests|RequestLimitExceeded|ProvisionedThroughputExceeded|SlowDown|^TimeoutError$|^RequestTimeout/;
const LOST_CONNECTION = new Set([
  'ECONNRESET',
  'ECONNREFUSED',
  'EPIPE',
  'ETIMEDOUT',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
]);

export { flagOf };

function textFlagOf(error: unknown, name: string): string {
  const flag = flagOf(error, name);
  return typeof flag === 'string' ? flag : '';
}

/** `NaN` if there was no reply. */
export function httpStatusOf(error: unknown): number {
  const status = flagOf(flagOf(error, '$metadata'), 'httpStatusCode');
  return typeof status === 'number' ? status : NaN;
}

/** Whether the call may have worked, or may work if it is made again. */
export function isRetryable(error: unknown): boolean {
  const status = httpStatusOf(error);
  return (
    flagOf(error, 'retryable') === true ||
    status >= 500 ||
    status === 429 ||
    THROTTLING.test(textFlagOf(error, 'name')) ||
    [error, flagOf(error, 'cause')].some((source) => LOST_CONNECTION.has(textFlagOf(source, 'code')))
  );
}
