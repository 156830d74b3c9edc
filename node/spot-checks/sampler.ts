import { PartitionSet } from '../../index/mod.js';
import { type OpenRecord, Part, tryDecode } from '../../protocol/mod.js';
import type { PageStore } from '../pages/page-store.js';
import type { World } from '../runtime/world.js';

const DRAWS = 32;
/** Recent pages are drawn from this many positions at the end of a partition's log. */
const RECENT_POSITIONS = 16;

export interface SampledPage {
  record: OpenRecord;
  stamp: number;
}

/** Draws random pages from the logs of the partitions that this node holds, at a cost that no store's size changes. */
export class PageSampler {
  /** These partitions have changed, and may still end with pages worth checking. */
  private changed = PartitionSet.NONE;

  constructor(
    private readonly world: Pick<World, 'random'>,
    private readonly pages: PageStore,
  ) {
    pages.onChange((partitions) => (this.changed = this.changed.union(partitions)));
  }

  /** Draws wanted pages from those that were stored last. */
  recent(wanted: (page: SampledPage) => boolean): SampledPage[] {
    return this.somePartitions(this.changed).flatMap((partition) => {
      const after = Math.max(0, this.pages.summary(partition).head - RECENT_POSITIONS);
      const page = this.draw(partition, after, wanted);
      if (page === undefined) this.changed = this.changed.without(PartitionSet.of([partition]));
      return page ?? [];
    });
  }

  /** Draws wanted pages from all that are stored. */
  any(wanted: (page: SampledPage) => boolean): SampledPage[] {
    return this.somePartitions(this.pages.occupied).flatMap((partition) => {
      const after = Math.floor(this.world.random() * this.pages.summary(partition).head);
      return this.draw(partition, Math.max(0, after - RECENT_POSITIONS / 2), wanted) ?? [];
    });
  }

  private draw(partition: number, after: number, wanted: (page: SampledPage) => boolean): SampledPage | undefined {
    const { changes } = this.pages.changes(partition, after, RECENT_POSITIONS);
    for (const { id, part, live, stamp } of this.shuffled(changes)) {
      const record = part === Part.record && live ? tryDecode(() => this.pages.record(id)) : undefined;
      if (record !== undefined && wanted({ record, stamp })) return { record, stamp };
    }
    return undefined;
  }

  private somePartitions(partitions: PartitionSet): number[] {
    return this.shuffled([...partitions]).slice(0, DRAWS);
  }

  private shuffled<Item>(items: Item[]): Item[] {
    const keyed = items.map((item) => ({ item, key: this.world.random() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}
