import type { PageMatrix } from './page-cosines.js';

/**
 * Merges pages bottom up by Ward's criterion, and returns the partitions into 1 to `most` groups, each as a group number
 * for every page. Two pages are near if they resemble the same others, which is steadier than their own cosine.
 */
export function wardPartitions(cosines: PageMatrix, most: number): number[][] {
  const distances = profileDistances(cosines);
  const groups = cosines.map((_, page) => [page]);
  const live = [...groups.keys()];
  const partitions: number[][] = [];
  for (;;) {
    if (live.length <= most) {
      const partition = cosines.map(() => 0);
      live.forEach((group, number) => groups[group].forEach((page) => (partition[page] = number)));
      partitions.unshift(partition);
    }
    if (live.length <= 1) return partitions;
    const [kept, merged] = nearestPair(distances, live);
    live.splice(live.indexOf(merged), 1);
    const [a, b] = [groups[kept].length, groups[merged].length];
    const between = distances[kept][merged];
    for (const other of live) {
      // This is the update of Lance and Williams.
      const c = groups[other].length;
      const sum = (a + c) * distances[kept][other] + (b + c) * distances[merged][other] - c * between;
      distances[kept][other] = distances[other][kept] = sum / (a + b + c);
    }
    groups[kept].push(...groups[merged]);
  }
}

/** Among equally near pairs, the first wins. */
function nearestPair(distances: PageMatrix, live: number[]): [number, number] {
  let [least, first, second] = [Infinity, live[0], live[1]];
  for (let i = 0; i < live.length; i++) {
    const row = distances[live[i]];
    for (let j = i + 1; j < live.length; j++) {
      if (row[live[j]] < least) [least, first, second] = [row[live[j]], live[i], live[j]];
    }
  }
  return [first, second];
}

/** A page's profile is its row of cosines, less the mean row, at unit length. Returns half their squared distances. */
function profileDistances(cosines: PageMatrix): PageMatrix {
  const pages = cosines.length;
  const profiles = cosines.map((row) => row.slice());
  const mean = new Float64Array(pages);
  profiles.forEach((row, page) => {
    // A page's cosine with itself would outweigh all the others, so its nearest neighbour's stands in.
    row[page] = Math.max(...row);
    for (let i = 0; i < pages; i++) mean[i] += row[i] / pages;
  });
  for (const row of profiles) for (let i = 0; i < pages; i++) row[i] -= mean[i];
  const lengths = profiles.map((row) => Math.sqrt(dot(row, row)) || 1);
  const distances = cosines.map(() => new Float64Array(pages));
  for (let a = 0; a < pages; a++) {
    for (let b = 0; b < a; b++) {
      distances[a][b] = distances[b][a] = 1 - dot(profiles[a], profiles[b]) / (lengths[a] * lengths[b]);
    }
  }
  return distances;
}

export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}
