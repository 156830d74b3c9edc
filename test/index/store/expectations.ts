import { expect } from 'vitest';
import { PartitionSet } from '../../../index/model/partition.js';
import type { PageIndex, TermIndex } from '../../../index/store/mod.js';
import type { Question } from './arbitraries.js';
import { editDistance, type Reference } from './reference.js';

export function expectPageAnswers(index: PageIndex, reference: Reference, question: Question) {
  const { query, partitions, k, skip, ids, word, distance } = question;
  const words = query.words.map(({ terms }) => terms);
  expect(index.ids(partitions)).toEqual(reference.ids(partitions));
  expect(index.statistics(partitions, words.flat())).toEqual(reference.statistics(partitions, words.flat()));

  const all = reference.ranking(partitions, query);
  for (const from of [0, Math.min(skip, all.length)]) {
    const { hits, matches, exact } = index.top(partitions, query, k, all[from - 1]);
    expect(hits).toEqual(all.slice(from, from + k));
    expect(matches).toBeLessThanOrEqual(all.length);
    expect(matches).toBeGreaterThanOrEqual(exact ? all.length : Math.max(10, hits.length));
  }
  expect(index.probe(ids, query)).toEqual(reference.probe(ids, query));
  expect(index.evidence(ids, words)).toEqual(ids.map((id) => reference.evidence(id, words)));
  expect(index.vocabulary(partitions, { prefix: word }, k)).toEqual(
    reference.vocabulary(partitions, (each) => each.startsWith(word)).slice(0, k),
  );
  expect(index.vocabulary(partitions, { near: word, distance }, k)).toEqual(
    reference.vocabulary(partitions, (each) => editDistance(each, word) <= distance).slice(0, k),
  );
}

export async function expectScan(index: PageIndex, reference: Reference, { partitions, query }: Question) {
  const visited: string[] = [];
  await index.scan(partitions, query.averages, (...posting) => visited.push(posting.join(' ')));
  expect(visited.sort()).toEqual(reference.postings(partitions, query.averages).sort());
}

export function expectTermAnswers(
  index: TermIndex,
  reference: Reference,
  { query: { words, averages }, ids }: Question,
) {
  const terms = words.flatMap((word) => word.terms);
  expect(index.statistics(terms)).toEqual(reference.statistics(PartitionSet.ALL, terms));
  for (const term of terms) {
    const expected = reference
      .ids(PartitionSet.ALL)
      .map((id) => [id, reference.impact(id, [term], averages)])
      .filter(([, impact]) => impact > 0)
      .sort((a, b) => b[1] - a[1]);
    const sorted = index.sorted(term, averages);
    expect(Array.from(sorted.ids, (id, i) => [id, sorted.impacts[i]])).toEqual(expected);
    expect([...index.probe(term, averages, ids)]).toEqual(ids.map((id) => reference.impact(id, [term], averages)));
  }
}
