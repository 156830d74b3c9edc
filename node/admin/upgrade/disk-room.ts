import { NodeError } from '../../runtime/errors.js';
import type { Store, World } from '../../runtime/world.js';
import { GuardedStore } from '../../storage/guarded-store.js';
import { prefixOf, type SectionName } from '../../storage/sections.js';

/** The store refuses large writes with less than half of this left. */
const RESERVE_BYTES = 64 * 1024 * 1024;

export async function requireRoom({ disk }: Pick<World, 'disk'>, needed: number): Promise<void> {
  const lacking = needed + RESERVE_BYTES - (await disk()).free;
  if (lacking <= 0) return;
  const amount = Math.ceil(lacking / 2 ** 20);
  throw new NodeError(
    'disk-full',
    `the disk lacks room to upgrade the data folder; free ${amount} MiB, and start again`,
  );
}

/** The disk space that these sections take. A store in memory takes none. */
export async function bytesOfSections(store: Store, names: SectionName[]): Promise<number> {
  if (!(store instanceof GuardedStore)) return 0;
  let total = 0;
  for (const prefix of names.map(prefixOf)) {
    total += await store.approximateSize(prefix, Buffer.concat([prefix, Buffer.of(0xff, 0xff)]));
  }
  return total;
}
