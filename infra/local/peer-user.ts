// Linux lists every TCP socket with the user who made it, so the far end of a loopback connection can be looked up.
import { Buffer } from 'node:buffer';
import { open, readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';

type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/** A client may reach an IPv4 address through an IPv6 socket, as Java's do. */
const TABLES = [
  { file: '/proc/net/tcp', prefix: [] },
  { file: '/proc/net/tcp6', prefix: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255] },
];
/** A table is not read at one instant, so a line can be missed while other sockets come and go. */
const LOOKS = 3;
/** The kernel goes through all its buckets to list a table, which takes milliseconds. It gives a page at a time. */
const BYTES_IN_A_READ = 4096;

function textOf(file: string): Promise<string> {
  return readFile(file, 'latin1').catch(() => '');
}

async function firstMatch(file: string, line: RegExp): Promise<RegExpExecArray | undefined> {
  const [table, buffer] = [await open(file), Buffer.alloc(BYTES_IN_A_READ)];
  try {
    for (let text = ''; ; text = text.slice(text.lastIndexOf('\n') + 1)) {
      const { bytesRead } = await table.read(buffer);
      const found = line.exec((text += buffer.toString('latin1', 0, bytesRead)));
      if (found || bytesRead === 0) return found ?? undefined;
    }
  } finally {
    void table.close().catch(() => undefined);
  }
}

function written(prefix: readonly number[], address = '', port = 0): string {
  const bytes = Buffer.from([...prefix, ...address.split('.').map(Number)]);
  const words = endianness() === 'LE' && bytes.length % 4 === 0 ? bytes.swap32() : bytes;
  return `${words.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

async function userAtFarEnd(ends: Ends): Promise<number | undefined> {
  for (let look = 0; look < LOOKS; look++) {
    for (const { file, prefix } of TABLES) {
      const far = written(prefix, ends.remoteAddress, ends.remotePort);
      const near = written(prefix, ends.localAddress, ends.localPort);
      const wanted = new RegExp(`: ${far} ${near}(?: +\\S+){4} +(\\d+) +\\S+ +(\\d+) `);
      const line = await firstMatch(file, wanted).catch(() => undefined);
      // A socket that its process has closed has no inode, and may be listed as root's.
      if (line) return line[2] === '0' ? undefined : Number(line[1]);
    }
  }
  return undefined;
}

let outsidersId: Promise<string> | undefined;

/** This process's user, if callers can be told from it. In a user namespace, all outsiders share one ID. */
export async function recognizableUser(): Promise<number | undefined> {
  const [user, outsiders] = [
    process.geteuid?.(),
    await (outsidersId ??= textOf('/proc/sys/kernel/overflowuid')),
  ];
  // The read may have failed only for want of a file descriptor.
  if (outsiders === '') outsidersId = undefined;
  return outsiders !== '' && Number(outsiders) !== user ? user : undefined;
}

/** False wherever the system cannot tell. */
export async function isFromOwnUser(ends: Ends): Promise<boolean> {
  const user = await recognizableUser();
  return user !== undefined && (await userAtFarEnd(ends)) === user;
}
