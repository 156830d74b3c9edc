import { readdirSync } from 'node:fs';
import { seededRandom } from '../../sim/random.js';
import { rookeryJson } from '../../support/cli.js';
import { randomWords } from '../../support/corpus.js';
import { html, startSite } from '../../support/site.js';
import { median } from '../figures.js';
import { daemon, memory, search } from '../processes.js';
import { mention, report } from './report.js';

const SITES = 4;
const PAGES = 500;
const SAMPLE_MS = 5000;
const SEARCH_MS = 200;

/**
 * Two daemons crawl the same sites again and again, which rechecks each page with a conditional request. In every round
 * a tenth of the pages have changed, and as many have moved to a new address. A user searches all the while.
 */
export async function benchSoak(minutes: number): Promise<void> {
  let round = 0;
  const nameOf = (page: number) => `/page-${page}-${Math.floor((round + page + 5) / 10)}x.html`;
  const sites = await Promise.all(
    Array.from({ length: SITES }, (_, site) =>
      startSite({
        '/': () => html('index', ...Array.from({ length: PAGES }, (__, page) => nameOf(page))),
        '*': ({ url = '', headers }) => {
          const page = Number(url.split('-')[1]);
          if (url !== nameOf(page)) return { status: 404 };
          const version = Math.floor((round + page) / 10);
          const etag = `"${version}"`;
          if (headers['if-none-match'] === etag) return { status: 304 };
          const words = randomWords(seededRandom((version * SITES + site) * PAGES + page), 400);
          return {
            headers: { etag },
            body: `<title>Page ${page}</title><p>${words} <a href="${nameOf((page + 1) % PAGES)}">next</a>`,
          };
        },
      }),
    ),
  );
  const flags = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '50'];
  const node = await daemon(flags);
  const peer = await daemon([...flags, '--bootstrap', node.addresses[0]]);

  const samples: { mb: number; files: number }[] = [];
  const sampling = setInterval(
    () => samples.push({ mb: memory(node), files: readdirSync(`/proc/${node.process.pid}/fd`).length }),
    SAMPLE_MS,
  );
  const random = seededRandom(1);
  let searches = 0;
  const searching = setInterval(
    () => void search(node, { q: randomWords(random, 2) }).then(() => searches++),
    SEARCH_MS,
  );
  let requests = 0;
  for (const end = Date.now() + minutes * 60_000; Date.now() < end; round++) {
    await rookeryJson(['crawl', '--data', node.data, ...sites.map((site) => site.url('/'))]);
    for (const site of sites) requests += site.log.splice(0).length;
  }
  clearInterval(sampling);
  clearInterval(searching);
  await search(node, { q: 'page' });
  await Promise.all([node.stop(), peer.stop(), ...sites.map((site) => site.close())]);

  const part = (which: number, of: number, figure: 'mb' | 'files') =>
    median(
      samples.slice((which * samples.length) / of, ((which + 1) * samples.length) / of).map((sample) => sample[figure]),
    );
  for (let tenth = 0; tenth < 10; tenth++)
    mention(`${minutes} minutes: MB in tenth ${tenth + 1}`, part(tenth, 10, 'mb'));
  mention(`${minutes} minutes: requests to sites`, requests);
  mention(`${minutes} minutes: searches`, searches);
  for (const [name, figure] of [
    ['MB', 'mb'],
    ['open files', 'files'],
  ] as const) {
    report(
      `${minutes} minutes: ${name} in the last third, against the second`,
      [{ ours: part(2, 3, figure), other: part(1, 3, figure) }],
      { most: 1.1 },
    );
  }
}
