import { declared } from '../../../plugin.ts';
import { unlessBadName } from '../client/errors.ts';
import { decode, encode, holds } from './fields.ts';
import type { Data, Item } from './items.ts';
import type { Job } from './job.ts';
import type { Fields } from './schema.ts';

/** Reports each property that can be updated, is set, and is not as the item has it. */
export async function compare(job: Job<unknown>, fields: Fields, item: Item): Promise<void> {
  for (const [name, data] of Object.entries(job.wanted as Data)) {
    const field = declared(fields, name);
    if (field?.update !== 'in-place' || field.secret) continue;
    // A name that no longer leads anywhere says nothing about this item.
    const members = await encode(job.cloud, fields, { [name]: data }).catch(unlessBadName);
    const shown = Object.entries(members ?? {}).filter(([key]) => item[key] !== undefined);
    if (shown.every(([key, member]) => holds(item[key], member))) continue;
    job.drift[name] = field.isSpread
      ? Object.fromEntries(shown.map(([key]) => [key, item[key]]))
      : decode(field, item[field.field || name] ?? null);
  }
}
