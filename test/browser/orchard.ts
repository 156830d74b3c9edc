import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { plain, type Route, startSite } from '../support/site.js';

const TREES =
  'alder almond apple apricot ash aspen beech birch cedar cherry chestnut elder elm fig hazel holly larch lemon lime maple medlar oak olive'.split(
    ' ',
  );

/** Short of the crawler's timeout, and minutes for all the trees together. */
const SLOW_MS = 8000;

export const GERMAN = 'Der Garten im Herbst';
export const NOTES = 'Pruning notes';
export const RECENT = 'Harvest news';
/** The trees, the three above and the home page. */
export const PAGE_COUNT = TREES.length + 4;

function page(title: string, body: string, head = '', language = 'en'): string {
  return `<!doctype html><html lang="${language}"><meta charset="utf-8"><title>${title}</title>${head}${body}`;
}

/**
 * A site whose every page has the word `orchard`. Its trees all link to one of them, which is its authority. They come slowly until
 * `release`, so a crawl stays running.
 */
export async function startOrchard() {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const dated = (date: string) => `<meta property="article:published_time" content="${date}">`;
  const routes: Record<string, Route> = {
    '/de': page(
      GERMAN,
      '<p>Im Herbst werden die Äpfel geerntet, und der Garten, den die Nachbarn orchard nennen, wird für den Winter vorbereitet.',
      dated('2019-10-01'),
      'de',
    ),
    '/notes.txt': plain(`${NOTES}\n\nEvery tree in the orchard should be cut back while it is still asleep in winter.`),
    '/news': page(
      RECENT,
      '<p>The orchard gave more fruit this week than in the whole of last year. <img src="/basket.png" width="400" height="300" alt="A basket of quinces">',
      dated(new Date().toISOString()),
    ),
  };
  TREES.forEach((tree, i) => {
    const [next, other] = [TREES[(i + 1) % TREES.length], TREES[(i + 7) % TREES.length]];
    const text = `<p>The ${tree} stands in row ${i} of the orchard, with the ${next} on one side and the ${other} across the path. <a href="/">Home</a> <a href="/olive">Gate</a>`;
    const body = page(`The ${tree} tree`, text);
    routes[`/${tree}`] = () => Promise.race([released, delay(SLOW_MS, undefined, { ref: false })]).then(() => body);
  });
  const links = Object.keys(routes).map((path) => `<a href="${path}">more</a>`);
  routes['/'] = page(
    'Welcome',
    `<p>This is the place where we write about all that grows in our orchard. ${links.join(' ')}`,
  );
  routes['/silent'] = () => {};
  routes['/favicon.ico'] = { status: 204 };
  const site = await startSite(routes);
  onTestFinished(() => site.close());
  return { site, release };
}
