import { createHash } from 'node:crypto';

// libzim writes the archives in test/fixtures. This writes those that it will not, or only from gigabytes of input.

export type TestEntry = { path: string } & ({ cluster: number; blob: number } | { target: number });

function numbers(width: 2 | 4 | 8, ...values: number[]): Buffer {
  const bytes = Buffer.alloc(width * values.length);
  for (const [i, value] of values.entries()) bytes.writeUIntLE(value, i * width, Math.min(width, 6));
  return bytes;
}

function offsetsOf(parts: Buffer[], first: number): number[] {
  let offset = first;
  return [first, ...parts.map((part) => (offset += part.length))];
}

/** An uncompressed cluster. */
export function cluster(texts: string[], isExtended = false): Buffer {
  const [blobs, width] = [texts.map((text) => Buffer.from(text)), isExtended ? (8 as const) : (4 as const)];
  return Buffer.concat([
    Buffer.of(isExtended ? 0x11 : 1),
    numbers(width, ...offsetsOf(blobs, width * (blobs.length + 1))),
    ...blobs,
  ]);
}

/** A zstd cluster of a few bytes for each 128 KiB that it unpacks to. Its one blob is empty. */
export function zstdBomb(mebibytes: number): Buffer {
  const blocks = Array.from({ length: 8 * mebibytes }, (_, i) =>
    Buffer.of(i === 8 * mebibytes - 1 ? 3 : 2, 0, 0x10, 0x20),
  );
  return Buffer.concat([Buffer.from('0528b52ffd0058400000', 'hex'), numbers(4, 8, 8), ...blocks]);
}

/** Lays an archive out as libzim does. Its entries are HTML pages and redirects. */
export function zim(clusters: Buffer[], entries: TestEntry[]): Buffer {
  const start = Buffer.concat([Buffer.alloc(80), Buffer.from('text/html')], 1024);
  const directory = entries.map((entry) => {
    const [type, fields] = 'target' in entry ? [0xffff, [entry.target]] : [0, [entry.cluster, entry.blob]];
    return Buffer.concat([
      numbers(2, type),
      Buffer.from('\0C'),
      numbers(4, 0, ...fields),
      Buffer.from(`${entry.path}\0\0`),
    ]);
  });
  const clusterStarts = offsetsOf(clusters, start.length);
  const entryStarts = offsetsOf(directory, clusterStarts.pop()!);
  const entryTable = entryStarts.pop()!;
  const clusterTable = entryTable + 8 * entries.length;
  Buffer.concat([
    Buffer.from('ZIM\x04'),
    numbers(2, 6, 1),
    Buffer.alloc(16, 0xab),
    numbers(4, entries.length, clusters.length),
    numbers(8, entryTable, 0, clusterTable, 80, 0, clusterTable + 8 * clusters.length),
  ]).copy(start);
  const file = Buffer.concat([
    start,
    ...clusters,
    ...directory,
    numbers(8, ...entryStarts),
    numbers(8, ...clusterStarts),
  ]);
  return Buffer.concat([file, createHash('md5').update(file).digest()]);
}

/** An archive of the pages `0`, `1` and so on, with `perCluster` of them in each cluster. */
export function zimOf(texts: string[], perCluster: number): Buffer {
  const count = Math.ceil(texts.length / perCluster);
  const clusters = Array.from({ length: count }, (_, i) => cluster(texts.slice(i * perCluster, (i + 1) * perCluster)));
  return zim(
    clusters,
    texts.map((_, i) => ({ path: String(i), cluster: Math.floor(i / perCluster), blob: i % perCluster })),
  );
}
