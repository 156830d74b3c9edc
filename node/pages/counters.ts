import type { PageId } from '../../index/mod.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { ID_BYTES, writeId } from './entry.js';

const COUNTER_BYTES = 6;
/** Each loss of writes raises all counters by this much, up to half of the jump that replicas accept. */
const SKIPPED_COUNTERS = 4096;
const MAX_FLOOR = 2 ** 19;
const FLOOR_KEY = Buffer.from('floor');

/**
 * Stores the last version counter that this node signed for each URL. The reachable replicas may not be those that took
 * that write, so without this the node's next write could get a lower counter and be ignored.
 */
export class Counters {
  constructor(private readonly store: Store) {}

  get(ids: readonly PageId[]): Map<PageId, number> {
    const floor = Number(this.store.getSync(FLOOR_KEY)?.toString() ?? 0);
    const read = (id: PageId): number => this.store.getSync(idKey(id))?.readUIntBE(0, COUNTER_BYTES) ?? 0;
    return new Map(ids.map((id) => [id, Math.max(floor, read(id))]));
  }

  /** Keeps a node whose store has lost writes from signing a counter again. `losses` says how often that happened. */
  skipAfterLoss(losses: number): Promise<void> {
    return this.store.put(FLOOR_KEY, Buffer.from(String(Math.min(MAX_FLOOR, losses * SKIPPED_COUNTERS))), DURABLY);
  }

  async set(counters: [PageId, number][]): Promise<void> {
    await this.store.batch(
      counters.map(([id, counter]) => {
        const value = Buffer.allocUnsafe(COUNTER_BYTES);
        value.writeUIntBE(counter, 0, COUNTER_BYTES);
        return { type: 'put' as const, key: idKey(id), value };
      }),
      DURABLY,
    );
  }
}

export function idKey(id: PageId): Buffer {
  const key = Buffer.allocUnsafe(ID_BYTES);
  writeId(key, 0, id);
  return key;
}
