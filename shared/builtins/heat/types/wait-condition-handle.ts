import { fromJs, pythonJson, type AttributeSchema, type ResourcePlugin } from '../../../plugin.ts';
import { oneOf } from '../../common/types/schemas.ts';
import {
  NATIVE,
  NATIVE_HANDLE,
  recordSignal,
  signalBody,
  signalMetadata,
} from '../../common/waiting/signals.ts';

const TOKEN_SIGNAL = 'TOKEN_SIGNAL';

/** The URL is the credential. Scripts still put `token` in a header, so it must not be empty. */
const TOKEN = 'unused';

function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** A URL of ordinary characters is left bare, since scripts also run the command from a variable. */
function curlCommand(url: string): string {
  const word = /^https?:\/\/[\w.:/%-]+$/.test(url) ? url : `--globoff ${singleQuoted(url)}`;
  return `curl -i -X POST -H Content-Type:application/json -H Accept:application/json ${word}`;
}

function forTokenSignal(description: string): AttributeSchema {
  return {
    type: 'string',
    description: `${description} Null unless the transport is ${TOKEN_SIGNAL}.`,
    secret: true,
  };
}

export const waitConditionHandle: ResourcePlugin = {
  type: NATIVE_HANDLE,
  description: 'Receives the signals for a wait condition.',
  properties: {
    signal_transport: {
      type: 'string',
      description:
        'With NO_SIGNAL nothing is awaited. Every other transport is an HTTP POST or PUT to one URL.',
      default: TOKEN_SIGNAL,
      constraints: oneOf(
        'CFN_SIGNAL',
        'TEMP_URL_SIGNAL',
        'HEAT_SIGNAL',
        'NO_SIGNAL',
        'ZAQAR_SIGNAL',
        TOKEN_SIGNAL,
      ),
    },
  },
  attributes: {
    token: { ...forTokenSignal('A placeholder: the endpoint needs no token.'), secret: false },
    endpoint: forTokenSignal('The URL to send signals to.'),
    curl_cli: forTokenSignal(
      `A command that signals. Append --data-binary '{"status": "FAILURE"}', for example.`,
    ),
    signal: { type: 'string', description: 'JSON text with the URL to send signals to.', secret: true },
  },
  validate(context) {
    const transport = context.properties.string('signal_transport');
    if (transport === 'ZAQAR_SIGNAL' || transport === 'HEAT_SIGNAL') {
      const message = `${transport} makes no queue and no user: send signals to the alarm_url in the attribute "signal"`;
      context.warn('no-effect', message, 'signal_transport');
    }
  },
  create: () => ({ done: true }),
  attribute({ properties, signalUrl }, name) {
    if (signalUrl === undefined) return null;
    const transport = properties.string('signal_transport');
    if (transport !== TOKEN_SIGNAL) {
      const details = transport === 'NO_SIGNAL' ? {} : { alarm_url: signalUrl };
      return name === 'signal' ? pythonJson(fromJs(details)) : null;
    }
    if (name === 'signal') return pythonJson(fromJs({ endpoint: signalUrl, token: TOKEN }));
    if (name === 'curl_cli') return curlCommand(signalUrl);
    return name === 'token' ? TOKEN : signalUrl;
  },
  metadata: (context) => signalMetadata(context, NATIVE),
  signal: (context, payload) => recordSignal(context, signalBody(payload)),
};
