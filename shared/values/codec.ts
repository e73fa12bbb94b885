// Records as JSON, with the things JSON lacks written as one-key objects. Users' keys live only in Maps,
// so no record's own key can be mistaken for a marker.
import { EMPTY_MAP, UNKNOWN } from './values.ts';

const EMPTY = { $map: [] };

function packMap(map: ReadonlyMap<unknown, unknown>): unknown {
  if (map.size === 0) return EMPTY;
  const flat: unknown[] = [];
  map.forEach((item, key) => flat.push(key, pack(item)));
  return { $map: flat };
}

/** Most objects hold nothing that JSON lacks, and need no copy. */
function packObject(data: Record<string, unknown>): unknown {
  let packed = data;
  for (const key in data) {
    const item = data[key];
    if (typeof item === 'string' || item === undefined) continue;
    const written = pack(item);
    if (written === item) continue;
    if (packed === data) packed = { ...data };
    packed[key] = written;
  }
  return packed;
}

function pack(data: unknown): unknown {
  switch (typeof data) {
    case 'number':
      if (data === 0 && Object.is(data, -0)) return { $float: '-0' };
      return Number.isFinite(data) ? data : { $float: String(data) };
    case 'bigint':
      return { $int: String(data) };
    case 'object':
      if (data === null) return data;
      if (Array.isArray(data)) return data.length === 0 ? data : data.map(pack);
      return data instanceof Map ? packMap(data) : packObject(data as Record<string, unknown>);
    default:
      return data === UNKNOWN ? { $unknown: true } : data;
  }
}

function unpack(data: unknown): unknown {
  if (typeof data !== 'object' || data === null) return data;
  if (Array.isArray(data)) return data.map(unpack);
  const record = data as Record<string, unknown>;
  if (typeof record.$int === 'string') return BigInt(record.$int);
  if (typeof record.$float === 'string') return Number(record.$float);
  if (record.$unknown) return UNKNOWN;
  if (Array.isArray(record.$map)) {
    if (record.$map.length === 0) return EMPTY_MAP;
    const map = new Map<unknown, unknown>();
    for (let index = 0; index < record.$map.length; index += 2)
      map.set(record.$map[index], unpack(record.$map[index + 1]));
    return map;
  }
  for (const key in record) if (typeof record[key] === 'object') record[key] = unpack(record[key]);
  return record;
}

export function encode(record: unknown): string {
  return JSON.stringify(pack(record));
}

/** The caller knows what was encoded, and must not change it: parts may be shared. */
export function decode(text: string): unknown {
  return unpack(JSON.parse(text));
}
