/**
 * Bounds the memory of many tables together. Each table has a young and an old generation. When the young ones have
 * taken half of the bound, the old ones are dropped and the young ones become old. A search looks up hundreds of keys,
 * and an exact order of use would cost more than the reads that it saves.
 */
export class ReadCache {
  private readonly tables = new Set<{ age(): void }>();
  private youngBytes = 0;

  constructor(private readonly maxBytes: number) {}

  add(table: { age(): void }): void {
    this.tables.add(table);
  }

  remove(table: { age(): void }): void {
    this.tables.delete(table);
  }

  charge(bytes: number): void {
    this.youngBytes += bytes;
    if (this.youngBytes <= this.maxBytes / 2) return;
    this.youngBytes = 0;
    for (const table of this.tables) table.age();
  }
}

/** A map's entry and its key take about this many bytes. */
const ENTRY_BYTES = 150;

export class CacheTable<Key, Value> {
  private young = new Map<Key, Value>();
  private old = new Map<Key, Value>();

  constructor(
    private readonly cache: ReadCache,
    private readonly sizeOf: (value: Value) => number,
  ) {
    cache.add(this);
  }

  get(key: Key): Value | undefined {
    const young = this.young.get(key);
    if (young !== undefined) return young;
    const old = this.old.get(key);
    return old === undefined ? undefined : this.set(key, old);
  }

  set(key: Key, value: Value): Value {
    this.young.set(key, value);
    this.cache.charge(ENTRY_BYTES + this.sizeOf(value));
    return value;
  }

  age(): void {
    this.old = this.young;
    this.young = new Map();
  }

  clear(): void {
    if (this.young.size > 0) this.young.clear();
    if (this.old.size > 0) this.old.clear();
  }

  close(): void {
    this.cache.remove(this);
  }
}
