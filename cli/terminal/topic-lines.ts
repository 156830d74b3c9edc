import type { SearchAnswer } from '../../node/mod.js';
import { bold, clean, count, dim } from './output.js';

/** Names the chosen topic, or else lists all, each with its best pages. */
export function topicLines({ topics = [] }: SearchAnswer, topic: number | undefined): string[] {
  if (topics.length === 0) return [];
  if (topic !== undefined) return [`Topic ${topic} of ${topics.length}: ${bold(clean(topics[topic - 1].name))}`, ''];
  const lines = topics.flatMap(({ id, name, urls, titles }) => [
    `${`${id}.`.padEnd(3)} ${bold(clean(name))} ${dim(`(${count(urls.length, 'page')})`)}`,
    ...titles.map((title, i) => `    ${clean(title.trim() || urls[i])}`),
    '',
  ]);
  return [...lines, 'Add --topic N to list the results of one topic.'];
}
