// Seeded pages in batches, for the checks that need more than the fixtures hold.
import { seededRandom } from '../sim/random.js';
import type { PageLine } from './upgrade-api.js';

export const BATCH_PAGES = 10;
const ROOTS = 'nest roost call flock perch hunt peck wing hatch molt soar feed walk land guard climb'.split(' ');
const WORDS = ROOTS.flatMap((root) => [root, `${root}s`, `${root}ed`, `${root}ing`]);

/** An analyser that stems and one that does not give different answers to each of these. */
export const BATCH_QUERIES = ['nesting', 'roosts calling', '"flock perched"', 'climbed guards', 'hatch -soaring'];

/** A word that every page of this batch has, and no other page. No stemmer changes it. */
export function markerOf(batch: number): string {
  return `zq${String(batch).replace(/\d/g, (digit) => 'bcfghjkmpv'[Number(digit)])}q`;
}

/** The pages have no links, since a page may count as searchable before its rank has arrived. */
export function batchOf(batch: number): PageLine[] {
  const random = seededRandom(batch);
  const words = (count: number) =>
    Array.from({ length: count }, () => WORDS[Math.floor(random() ** 2 * WORDS.length)]).join(' ');
  return Array.from({ length: BATCH_PAGES }, (_, i) => ({
    url: `https://site${i}.example.org/${batch}`,
    language: 'en',
    title: words(3),
    text: `${words(20 + Math.floor(random() * 60))} ${markerOf(batch)}`,
  }));
}

/** The pages of the first batches. */
export function batchesOf(count: number): PageLine[] {
  return Array.from({ length: count }, (_, batch) => batchOf(batch)).flat();
}
