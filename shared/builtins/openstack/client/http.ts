// One HTTP exchange with a cloud.
import { flagOf, messageOf, type Json } from '../../../plugin.ts';

export interface Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
}

export interface Reply {
  readonly status: number;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly text: string;
  /** Null unless it is JSON. */
  readonly body: Json;
}

/** It follows no redirect, which would take the token elsewhere. */
export type Send = (exchange: Exchange) => Promise<Reply>;

/** The first three are PEM text. */
export interface Tls {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly rejectUnauthorized?: boolean;
}

/** Under the time that the engine gives one call of an action. */
const TIMEOUT_MS = 40_000;

/** An object in Swift may say that it is JSON and not be. */
function parsed(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return null;
  }
}

export async function httpSender(tls: Tls = {}): Promise<Send> {
  const { EnvHttpProxyAgent, request } = (await import('undici')).default;
  const dispatcher = new EnvHttpProxyAgent({ connect: tls, requestTls: tls });
  return async ({ url, method, ...rest }) => {
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await request(url, { ...rest, method: method as 'GET', dispatcher, signal });
      const text = await reply.body.text();
      const headers = Object.fromEntries(
        Object.entries(reply.headers).map(([name, one]) => [name, String(one)]),
      );
      const isJson = /json/.test(headers['content-type'] ?? '');
      return { status: reply.statusCode, headers, text, body: isJson ? parsed(text) : null };
    } catch (cause) {
      const isLasting = /CERT|SIGNATURE|TLS|SSL|INVALID_ARG/.test(String(flagOf(cause, 'code')));
      const error = new Error(`${new URL(url).origin} gave no answer: ${messageOf(cause)}`);
      throw Object.assign(error, { retryable: !isLasting });
    }
  };
}
