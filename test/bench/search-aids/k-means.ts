import { contentTerms } from '../../../index/mod.js';
import type { Random } from '../../../protocol/mod.js';
import { sum } from '../figures.js';

const RESTARTS = 10;
const MAX_ITERATIONS = 50;

/** Clusters whole texts by k-means on their TF-IDF vectors, from k-means++ starts, and keeps the best of ten runs. */
export function kMeans(texts: string[], k: number, random: Random): number[] {
  const products = innerProducts(texts);
  const pages = [...texts.keys()];
  /** Returns each page's squared distance from the mean of some pages. */
  const distancesFrom = (members: number[]) => {
    const means = products.map((row) => sum(members.map((member) => row[member])) / members.length);
    const squaredLength = sum(members.map((member) => means[member])) / members.length;
    return pages.map((page) =>
      members.length === 0 ? Infinity : products[page][page] - 2 * means[page] + squaredLength,
    );
  };
  const nearest = (centres: number[][]) => pages.map((page) => Math.min(...centres.map((centre) => centre[page])));
  const runs = Array.from({ length: RESTARTS }, () => {
    let centres = [distancesFrom([Math.floor(random() * pages.length)])];
    while (centres.length < k) {
      const weights = nearest(centres);
      let left = random() * sum(weights);
      centres.push(
        distancesFrom([
          Math.max(
            0,
            weights.findIndex((weight) => (left -= weight) <= 0),
          ),
        ]),
      );
    }
    let labels: number[] = [];
    for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
      const next = nearest(centres).map((least, page) => centres.findIndex((centre) => centre[page] === least));
      if (next.join() === labels.join()) break;
      labels = next;
      centres = centres.map((_, centre) => distancesFrom(pages.filter((page) => next[page] === centre)));
    }
    return { labels, inertia: sum(nearest(centres)) };
  });
  return runs.sort((a, b) => a.inertia - b.inertia)[0].labels;
}

function innerProducts(texts: string[]): number[][] {
  const counts = texts.map((text) => tally(contentTerms(text)));
  const having = tally(counts.flatMap((terms) => [...terms.keys()]));
  const vectors = counts.map((terms) => {
    const idf = (term: string) => 1 + Math.log((1 + texts.length) / (1 + having.get(term)!));
    const weights = [...terms].map(([term, count]) => [term, (1 + Math.log(count)) * idf(term)] as const);
    const length = Math.hypot(...weights.map(([, weight]) => weight));
    return new Map(weights.map(([term, weight]) => [term, weight / length]));
  });
  return vectors.map((a) => {
    const entries = [...a];
    return vectors.map((b) => entries.reduce((total, [term, weight]) => total + weight * (b.get(term) ?? 0), 0));
  });
}

export function tally<Item>(items: Item[]): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}
