// What each rule against copies, traps and error pages has removed, and whether the pages that people name are found.
import { type CrawlExplanation, hostOf, type Page } from '../../../crawl/mod.js';
import { analysePage, isNearDuplicate } from '../../../index/mod.js';
import type { RunningDaemon } from '../../support/cli.js';
import { printTable } from '../figures.js';
import { catalogue } from '../offline-web/offline-web.mjs';
import { search } from '../processes.js';
import { knownItems } from '../web.js';
import type { Survey } from './survey.js';
import { target } from './target.js';

const SITES: { name: string; address: string }[] = catalogue();
const RULES = ['exact copy', 'canonical', 'near-duplicate', 'trap', 'soft 404'];

interface Removed {
  rule: string;
  url: string;
  kept?: string;
}

const siteOf = (url: string) => SITES.find(({ address }) => address === new URL(url).hostname)?.name ?? hostOf(url);
const short = (url: string) => `${siteOf(url)}:${url.slice(url.indexOf('/', 8))}`;

function ruleOf({ state, reason }: CrawlExplanation): string | undefined {
  if (state === 'alias') return reason.includes('canonical') ? 'canonical' : 'exact copy';
  if (state === 'redirect') return 'redirect';
  if (state === 'indexed' || state === 'listing' || reason === "outside the job's scope") return undefined;
  return ['trap', 'soft 404'].find((rule) => reason.startsWith(`a ${rule}`)) ?? reason.split(/[:,]/)[0];
}

/** These stay indexed, and each drops out of the results only where one that it resembles ranks higher. */
function nearDuplicates(pages: Page[]): Removed[] {
  const kept: { url: string; sketch: Uint8Array; size: number }[] = [];
  return pages
    .toSorted((a, b) => a.text.length - b.text.length || (a.url < b.url ? -1 : 1))
    .flatMap((page) => {
      const { url, text } = page;
      const { sketch } = analysePage(page).summary;
      // Texts that differ by half in length cannot share nine tenths of their shingles.
      const twin = kept.find((other) => other.size > text.length / 1.5 && isNearDuplicate(other.sketch, sketch));
      if (twin) return { rule: 'near-duplicate', url, kept: twin.url };
      kept.push({ url, sketch, size: text.length });
      return [];
    });
}

function report({ fates, pages }: Survey, listAll: boolean): void {
  const removed: Removed[] = [...fates].flatMap(([url, fate]) => {
    const rule = ruleOf(fate);
    return rule === undefined ? [] : { rule, url, kept: fate.target };
  });
  removed.push(...nearDuplicates([...pages.values()]));
  const rows = [...new Set([...RULES, ...removed.map(({ rule }) => rule)])].map((rule) => {
    const sites = removed.filter((each) => each.rule === rule).map(({ url }) => siteOf(url));
    const counts = [...new Set(sites)].map((site) => `${site} ${sites.filter((each) => each === site).length}`);
    return { rule, URLs: sites.length, where: counts.sort().join(', ') };
  });
  printTable(rows);
  for (const { rule, url, kept } of listAll ? removed : [])
    console.log([rule, short(url), kept && short(kept)].join('\t'));
}

function checkApache({ answers, readings, pages }: Survey): void {
  const bodyOf = (url: string) => {
    const answer = answers.get(url);
    return answer?.kind === 'response' && readings.get(url)?.kind === 'page'
      ? Buffer.from(answer.body).toString('hex')
      : [];
  };
  const [fetched, kept] = [answers, pages].map((all) =>
    [...all.keys()].filter((url) => siteOf(url) === 'apache').flatMap(bodyOf),
  );
  const different = new Set(fetched).size;
  target(
    `Apache's copies collapse: ${fetched.length} URLs with ${different} different bodies give ${kept.length} pages`,
    kept.length === new Set(kept).size && kept.length === different && different < fetched.length,
  );
}

/** A page counts only under its own address, or as its folder if it is an index.html. A copy does not do. */
async function checkKnownItems({ seeds, readings }: Survey, node: RunningDaemon): Promise<void> {
  const asFile = (url: string) => url.replace(/\/$/, '/index.html');
  const named = new Set(
    knownItems().flatMap(({ site, paths }) => {
      const seed = seeds.find((each) => siteOf(each) === site);
      return seed === undefined ? [] : paths.map((path) => asFile(new URL(path, seed).href));
    }),
  );
  let found = 0;
  for (const url of named) {
    const reading = readings.get(url) ?? readings.get(url.replace(/index\.html$/, ''));
    const title = reading?.kind === 'page' ? reading.page.title.replace(/[^\p{L}\p{N}_.]+/gu, ' ').toLowerCase() : '';
    const { results } = await search(node, { q: `site:${hostOf(url)} ${title}`, limit: '50' });
    if (results.some((result) => asFile(result.url) === url)) found++;
    else console.log(`not found: ${short(url)}`);
  }
  target(`99% of the named pages are found by site and title: ${found} of ${named.size}`, found >= 0.99 * named.size);
}

export async function benchJunk(survey: Survey, node: RunningDaemon, listAll: boolean): Promise<void> {
  report(survey, listAll);
  if (survey.seeds.some((seed) => siteOf(seed) === 'apache')) checkApache(survey);
  await checkKnownItems(survey, node);
}
