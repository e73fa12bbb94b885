// Signs in with the user's own credentials.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { decodeText, flagOf, isLoopback, type CloudConnection, type JsonObject } from '../../../plugin.ts';
import { clientsOf, OpenStack } from '../client/client.ts';
import { httpSender, type Tls } from '../client/http.ts';
import { Session } from '../client/session.ts';
import { credentialsFrom } from './credentials.ts';
import { findSettings, type Machine, type Settings } from './settings.ts';

export function thisMachine(): Machine {
  return {
    env: process.env,
    home: homedir(),
    read: (file) =>
      readFile(file).then(
        (bytes) => decodeText(file, bytes),
        (error: unknown) => {
          if (flagOf(error, 'code') !== 'ENOENT') throw error;
          return undefined;
        },
      ),
  };
}

export async function tlsFrom(settings: Settings, machine: Machine): Promise<Tls> {
  const pem = async (key: string): Promise<string | undefined> => {
    const file = settings.get(key)?.replace(/^~(?=\/)/, machine.home);
    const text = file && (await machine.read(file));
    if (file && text === undefined) throw new Error(`its ${key} is ${file}, and there is no such file`);
    return text;
  };
  const isOff = /^(?:false|no|off|0)$/i.test(settings.get('verify') ?? '');
  const isInsecure = /^(?:true|yes|on|1)$/i.test(settings.get('insecure') ?? '');
  const cert = await pem('cert');
  return {
    ca: await pem('cacert'),
    cert,
    key: (await pem('key')) ?? cert,
    rejectUnauthorized: !isOff && !isInsecure,
  };
}

export async function regionOf(session: Session, settings: Settings): Promise<string> {
  const regions = await session.regions();
  const [only, other] = regions;
  const named = settings.get('region_name') ?? settings.get('first_region');
  if (named === undefined && other !== undefined)
    throw new Error(
      `it has the regions ${regions.join(', ')}. Choose one with region_name or OS_REGION_NAME`,
    );
  if (named !== undefined && only !== undefined && !regions.includes(named))
    throw new Error(`it has no region "${named}", only ${regions.join(', ')}`);
  return named ?? only ?? 'RegionOne';
}

/** The account is the project's ID, which no other cloud has either. */
export async function connectionOf(
  session: Session,
  settings: Settings,
): Promise<CloudConnection<OpenStack>> {
  const clientIn = clientsOf(session);
  return {
    account: (await session.token()).project.id,
    region: await regionOf(session, settings),
    access: (_project, region) => clientIn(region),
    isLocal: () => isLoopback(session.authUrl),
  };
}

/** `cloud` is a name in clouds.yaml. */
export async function signIn(
  cloud: string | undefined,
  machine: Machine = thisMachine(),
): Promise<{ session: Session; settings: Settings }> {
  const settings = await findSettings(machine, cloud);
  const send = await httpSender(await tlsFrom(settings, machine));
  return { session: new Session(credentialsFrom(settings), send), settings };
}

export async function connectToOpenStack(
  { cloud }: JsonObject,
  machine: Machine = thisMachine(),
): Promise<CloudConnection<OpenStack>> {
  const { session, settings } = await signIn(typeof cloud === 'string' ? cloud : undefined, machine);
  return connectionOf(session, settings);
}
