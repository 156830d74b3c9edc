import { type Crawler, type Fetcher, hostOf, originOf, type Page, type Topic, topicTerms } from '../../crawl/mod.js';
import { isStopWord } from '../../index/mod.js';
import { groupBy } from '../runtime/grouping.js';
import type { JobParts } from './own-job.js';
import { badRequest, type CheckedRequest } from './request.js';

const TERMS_NAMED = 4;

type TopicRequest = Pick<CheckedRequest, 'topic' | 'like' | 'keep' | 'drop'>;

/** Works out a job's topic from its words and its examples, which this node fetches. */
export async function topicOf(
  crawler: Pick<Crawler, 'readExample'>,
  fetcher: Pick<Fetcher, 'resolve'>,
  { topic: words, like = [], keep, drop }: TopicRequest,
  { shared, private: own }: JobParts,
): Promise<Topic | undefined> {
  if (words === undefined && like.length === 0) return undefined;
  const selectors = keep.length + drop.length > 0 ? { keep, drop } : undefined;
  const read = (url: string): Promise<Page | string> =>
    crawler.readExample(url, { typed: own.typed, credentials: own.credentials, selectors });
  const isSecret = async (url: string): Promise<boolean> => {
    const address = await fetcher.resolve(url);
    return own.typed.includes(originOf(url)) || address.kind === 'failed' || !address.shareable;
  };
  const readExample = async (url: string): Promise<Page> => {
    const page = await read(url);
    if (typeof page === 'string') throw badRequest(`cannot read the example ${url}: ${page}`);
    if (shared.seeds.length === 0 || !((await isSecret(url)) || (await isSecret(page.url)))) return page;
    throw badRequest(`the example ${url} is not public, and a shared job would tell its words; add --private`);
  };
  // The examples of one host are read in turn, so that its robots.txt is fetched once.
  const byHost = [...groupBy(like, hostOf).values()].map(async (urls) => {
    const pages: Page[] = [];
    for (const url of urls) pages.push(await readExample(url));
    return pages;
  });
  const examples = (await Promise.all(byHost)).flat();
  const fronts = [...new Set(examples.map(({ url }) => `${originOf(url)}/`))];
  const found = await Promise.all(fronts.filter((url) => !like.includes(url)).map(read));
  // A site's name stands in every title, and only its front page shows that this is no part of the topic.
  const background = found.flatMap((page) =>
    typeof page === 'string' || examples.some(({ text }) => text === page.text)
      ? []
      : { ...page, text: '', rest: '', headings: [] },
  );
  const terms = topicTerms({ words: words ?? '', examples, background, isStopWord });
  if (terms.length === 0) throw badRequest('neither the topic nor its examples have a word to go by');
  const leading = terms.toSorted((a, b) => b.weight - a.weight).slice(0, TERMS_NAMED);
  return { name: like.length === 0 && words ? words : leading.map(({ word }) => word).join(', '), terms };
}
