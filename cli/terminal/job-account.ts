import type { JobStatus } from '../../node/mod.js';
import { clean, count as counted, figure, table } from './output.js';

export function topicLines({ topic }: JobStatus): string[] {
  if (!topic || topic.judged === 0) return [];
  const { name, judged, onTopic, share } = topic;
  const part = `${figure(onTopic)} of ${counted(judged, 'fetched page')} (${Math.round(100 * share)}%)`;
  return [clean(`On the topic "${name}": ${part}.`)];
}

/** Lists what a job left out, one reason to a line. The failure of a job that met only one URL says it all. */
export function accountLines({ account, limit, failure }: JobStatus): string[] {
  if (account.reduce((urls, { count }) => urls + count, 0) <= (failure ? 1 : 0)) return [];
  const width = Math.max(...account.map(({ count }) => figure(count).length));
  const rows = account.map(({ count, label, flag, example = '' }) => [
    `  ${figure(count).padStart(width)} ${label}${flag === undefined ? '' : ` (${flag})`}`,
    example,
  ]);
  const stop = limit === undefined ? [] : [clean(`${limit[0].toUpperCase()}${limit.slice(1)}.`)];
  return [...stop, 'Left out, with the flag that would change it and an example:', ...table(rows)];
}

/** Says of each seed that failed why it did, and what to do. */
export function failureLines({ seeds, failure }: JobStatus): string[] {
  const failedSeeds = seeds.filter(({ state }) => state === 'failed');
  const failed = failedSeeds.length === 0 && failure ? [failure] : failedSeeds;
  return failed.map(({ url, cause, advice }) => clean(`cannot crawl ${url}: ${cause}; ${advice}`));
}
