import { PageHeader, PageRecord, RecordKind, tryDecode } from '../../protocol/mod.js';
import type { Store } from '../runtime/world.js';
import { prefixOf, type SectionName } from './sections.js';

/** After counting this many rows of a kind, the next count of that kind waits for a second. */
const ROWS_PER_SECOND = 2000;

/** These count the rows that no other member can send again, and that are too many to copy to the identity file. */
export type RowCounts = Record<'hidden' | 'pending' | 'outbox' | 'removals', number>;
type Kind = keyof RowCounts;

const COUNTED: Record<Kind, { sections: SectionName[]; counts: (value: Buffer) => boolean }> = {
  hidden: { sections: ['sharedHidden', 'privateHidden'], counts: isPage },
  pending: { sections: ['pendingPages'], counts: isPage },
  outbox: { sections: ['outbox'], counts: isPage },
  removals: { sections: ['blocklist'], counts: (value) => value.length === 0 },
};
export const COUNTED_KINDS = Object.keys(COUNTED) as Kind[];
export const NO_ROWS: Readonly<RowCounts> = { hidden: 0, pending: 0, outbox: 0, removals: 0 };
const PREFIXES = COUNTED_KINDS.flatMap((kind) =>
  COUNTED[kind].sections.map((name) => ({ kind, prefix: prefixOf(name) })),
);

/** Keeps the counts of a store. It counts a kind again only after a write to it. */
export class RowCounter {
  private readonly counts: RowCounts;
  private readonly changed: Set<Kind>;
  private readonly dueAt = { ...NO_ROWS };

  /** `known` are the counts of the store as it is, if there are any. */
  constructor(
    private readonly store: Store,
    known?: RowCounts,
  ) {
    this.counts = { ...(known ?? NO_ROWS) };
    this.changed = new Set(known ? [] : COUNTED_KINDS);
  }

  /** Without `keys`, any row may have changed. */
  noteWrite(keys?: Uint8Array[]): void {
    for (const { kind, prefix } of PREFIXES) {
      const isUnder = (key: Uint8Array): boolean => prefix.every((byte, i) => key[i] === byte);
      if (!this.changed.has(kind) && (keys?.some(isUnder) ?? true)) this.changed.add(kind);
    }
  }

  /** Unless `exact` is set, a kind with many rows keeps its last count for a while. */
  async read(exact: boolean): Promise<RowCounts> {
    for (const kind of COUNTED_KINDS) {
      if ((!exact && performance.now() < this.dueAt[kind]) || !this.changed.delete(kind)) continue;
      this.counts[kind] = await this.count(kind).catch((error: unknown) => {
        this.changed.add(kind);
        throw error;
      });
      this.dueAt[kind] = performance.now() + (1000 * this.counts[kind]) / ROWS_PER_SECOND;
    }
    return { ...this.counts };
  }

  private async count(kind: Kind): Promise<number> {
    let rows = 0;
    for (const gte of COUNTED[kind].sections.map(prefixOf)) {
      // Only the last byte differs between a section's prefix and the first key after the section.
      const lt = Buffer.concat([gte.subarray(0, -1), Buffer.of(gte[gte.length - 1] + 1)]);
      for await (const value of this.store.values({ gte, lt })) rows += Number(COUNTED[kind].counts(value));
    }
    return rows;
  }
}

function isPage(value: Buffer): boolean {
  return tryDecode(() => PageHeader.decode(PageRecord.decode(value).header).kind) === RecordKind.page;
}
