import type { CrawlBounds, Job } from '../../crawl/mod.js';

const ROOTS_NAMED = 20;

export function pages(count: number): string {
  return `${count} ${count === 1 ? 'page' : 'pages'}`;
}

export function fetches(count: number): string {
  return `${count} ${count === 1 ? 'fetch' : 'fetches'}`;
}

/** Describes what a job covers, as one phrase for each line of output. */
export function describeScope(job: CrawlBounds & Pick<Job, 'maxPages' | 'topic' | 'formBudget'>): string[] {
  const { scope, roots, depth, maxPages, include, exclude, topic, formBudget } = job;
  const named = roots.slice(0, ROOTS_NAMED).map((root) => {
    if (scope === 'path') return `pages under ${root}`;
    if (scope === 'host') return `all of ${root}`;
    return scope === 'domain' ? `all of ${root} and its subdomains` : 'every site that links lead to';
  });
  if (roots.length > ROOTS_NAMED) named.push(`and ${roots.length - ROOTS_NAMED} more`);
  if (depth !== undefined) named.push(depth === 0 ? 'only the URLs given' : `to a depth of ${depth}`);
  if (include.length > 0) named.push(`only URLs that match ${include.join(' or ')}`);
  if (exclude.length > 0) named.push(`no URLs that match ${exclude.join(' or ')}`);
  if (topic) named.push(`only pages on the topic "${topic.name}"`);
  if (formBudget !== undefined) named.push(`what search forms lead to, with at most ${formBudget} requests to each`);
  if (maxPages !== undefined) named.push(`at most ${topic ? fetches(maxPages) : pages(maxPages)}`);
  return named;
}
