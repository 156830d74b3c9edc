import { setImmediate } from 'node:timers/promises';

/** Does what `Map.groupBy` does, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return groups;
}

export function* chunks<Item>(items: readonly Item[], length: number): Generator<Item[]> {
  for (let from = 0; from < items.length; from += length) yield items.slice(from, from + length);
}

/** Maps the items, and lets the event loop run after every `perTurn` of them. */
export async function mapInTurns<Item, Mapped>(
  items: readonly Item[],
  perTurn: number,
  map: (item: Item, index: number) => Mapped,
): Promise<Mapped[]> {
  const mapped: Mapped[] = [];
  for (const [i, item] of items.entries()) {
    if (i > 0 && i % Math.ceil(perTurn) === 0) await setImmediate();
    mapped.push(map(item, i));
  }
  return mapped;
}

/** Collects a stream into batches. A batch ends when it has `maxItems` items or their sizes add up to `maxSize`. */
export async function* batches<Item>(
  items: AsyncIterable<Item>,
  maxItems: number,
  maxSize = Infinity,
  sizeOf: (item: Item) => number = () => 0,
): AsyncGenerator<Item[]> {
  let batch: Item[] = [];
  let size = 0;
  for await (const item of items) {
    size += sizeOf(item);
    if (batch.push(item) < maxItems && size < maxSize) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
