import { type PageOpening, topicGroups, topicNames } from '../../../index/mod.js';
import { NodeError } from '../../runtime/errors.js';
import type { SearchRequest, ResultTopic } from './answer.js';
import type { RankedPage } from './result-list.js';

/** This many of the best results are grouped. */
export const GROUPED_RESULTS = 100;
const EXAMPLES = 3;
const UNGROUPED = 'Other pages';

/** Groups pages that are in the order of their ranks. `results` are those of the chosen topic, or else all. */
export function groupByTopic(
  pages: (PageOpening & { result: RankedPage })[],
  { query, topic }: Pick<SearchRequest, 'query' | 'topic'>,
): { topics: ResultTopic[]; results: RankedPage[] } {
  const groups = topicGroups(pages.map(({ result }) => result.evidence.summary)).map((group) =>
    group.map((i) => pages[i]),
  );
  const names = topicNames(groups, query).map((name, i) => name ?? `Topic ${i + 1}`);
  const grouped = new Set(groups.flat());
  if (grouped.size < pages.length) groups.push(pages.filter((page) => !grouped.has(page)));
  const chosen = topic === undefined ? pages : groups.at(topic - 1);
  if (chosen === undefined)
    throw new NodeError('not-found', `these results have no topic ${topic}; list their topics again`);
  const topics = groups.map((group, i) => ({
    id: i + 1,
    name: names.at(i) ?? UNGROUPED,
    urls: group.map(({ result }) => result.evidence.summary.url),
    titles: group.slice(0, EXAMPLES).map(({ title }) => title),
  }));
  return { topics, results: chosen.map(({ result }) => result) };
}
