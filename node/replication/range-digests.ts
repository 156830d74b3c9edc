import { homeOf, type PageId } from '../../index/mod.js';
import { addDigests } from '../../protocol/mod.js';
import { FAN_OUT, type IdRanges, rangeOf, wholePartition } from '../pages/id-ranges.js';
import type { PageStore } from '../pages/page-store.js';
import type { Store } from '../runtime/world.js';

/** The digests of this level are kept up to date. Those of a deeper level are summed from the stored versions. */
const KEPT_LEVEL = 2;
const KEPT_RANGES = FAN_OUT * FAN_OUT;
const DIGEST_BYTES = 6;

/**
 * Gives the digests of ranges of ids, with which repair narrows a difference down. Writes update them in memory, and
 * they are saved now and then. A partition's are used only while they add up to its own digest, and are otherwise summed
 * anew, so a crash or a dropped partition costs one reading of its versions and nothing else.
 */
export class RangeDigests {
  private readonly kept = new Map<number, Buffer>();
  private readonly unsaved = new Set<number>();

  constructor(
    readonly pages: PageStore,
    private readonly store: Store,
  ) {
    pages.onStamp((id, change) => {
      add(this.keptOf(homeOf(id)), id, change);
      this.unsaved.add(homeOf(id));
    });
  }

  /** Returns one digest for each of the ranges. It is 0 for a range with no entries. */
  async of(asked: IdRanges): Promise<number[]> {
    const { partition, level, ranges } = asked;
    const sums = new Map<number, number>();
    const count = (range: number, digest: number): unknown => sums.set(range, addDigests(sums.get(range) ?? 0, digest));
    if (level > KEPT_LEVEL) {
      for await (const versions of this.pages.versionsIn(asked)) {
        for (const { id, stamp } of versions) count(rangeOf(id, level), stamp);
      }
    } else {
      const perRange = KEPT_RANGES / FAN_OUT ** level;
      (await this.current(partition)).forEach((digest, kept) => count(Math.floor(kept / perRange), digest));
    }
    return ranges.map((range) => sums.get(range) ?? 0);
  }

  /** A failure, as on a full disk, is no loss, since the digests can be summed anew. */
  async save(): Promise<void> {
    const puts = [...this.unsaved].map((partition) => ({
      type: 'put' as const,
      key: Buffer.of(partition),
      value: this.keptOf(partition),
    }));
    this.unsaved.clear();
    if (puts.length > 0) await this.store.batch(puts).catch(() => {});
  }

  private async current(partition: number): Promise<number[]> {
    const digests = unpack(this.keptOf(partition));
    if (digests.reduce(addDigests) === this.pages.digest(partition)) return digests;
    const summed = Buffer.alloc(KEPT_RANGES * DIGEST_BYTES);
    for await (const versions of this.pages.versionsIn(wholePartition(partition))) {
      for (const { id, stamp } of versions) add(summed, id, stamp);
    }
    this.kept.set(partition, summed);
    this.unsaved.add(partition);
    return unpack(summed);
  }

  private keptOf(partition: number): Buffer {
    let kept = this.kept.get(partition);
    if (kept === undefined) {
      kept = Buffer.alloc(KEPT_RANGES * DIGEST_BYTES);
      this.store.getSync(Buffer.of(partition))?.copy(kept);
      this.kept.set(partition, kept);
    }
    return kept;
  }
}

function add(digests: Buffer, id: PageId, change: number): void {
  const at = rangeOf(id, KEPT_LEVEL) * DIGEST_BYTES;
  digests.writeUIntBE(addDigests(digests.readUIntBE(at, DIGEST_BYTES), change), at, DIGEST_BYTES);
}

function unpack(digests: Buffer): number[] {
  return Array.from({ length: KEPT_RANGES }, (_, range) => digests.readUIntBE(range * DIGEST_BYTES, DIGEST_BYTES));
}
