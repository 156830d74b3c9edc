import { expect, test } from 'vitest';
import { startTestNode } from '../../support/swarm.js';
import { crawl, serve } from './support.js';

const SCRIPT = '<script src=/app.js></script>';

async function crawled(routes: Record<string, string>, seeds = Object.keys(routes)) {
  const [site, node] = await Promise.all([serve(routes), startTestNode()]);
  await crawl(node, { seeds: seeds.map((path) => site.url(path)) });
  const search = async (query: string) => (await node.searcher.search({ query, match: 'all' })).results;
  const paths = async (query: string) => (await search(query)).map(({ url }) => new URL(url).pathname);
  return { site, node, search, paths };
}

test('snippets quote no furniture', async () => {
  const cases: [word: string, html: string, snippet: RegExp][] = [
    [
      'quince',
      '<nav><a href=/0>Home</a></nav><main>Pick quince late.</main><footer>Orchard Ltd</footer>',
      /^Pick quince late\.$/,
    ],
    ['medlar', '<div id="cookie-banner">We use cookies.</div><p>Let medlar soften.', /^Let medlar soften\.$/],
    ['damson', '<noscript>Please turn on JavaScript.</noscript><p>Stew damson slowly.', /^Stew damson slowly\.$/],
    [
      'sloe',
      '<p>Steep sloe <span data-nosnippet>in secret spirits</span> until spring.',
      /^Steep sloe\W+(?:until spring\.)?$/,
    ],
    [
      'graft',
      '<table><tr><td class="linenos"><pre>1\n2</pre><td><pre>graft(a)\nbind(b)</pre></table>',
      /^graft\(a\)\sbind\(b\)$/,
    ],
    ['layering', '<h3><a class=anchor href="#l">#</a> Layering</h3><p>Bend a shoot.', /^Layering\W+Bend a shoot\.$/],
    [
      'mulching',
      '<h2><i class="material-icons">shopping_cart</i> Mulching</h2><p>Use bark.',
      /^Mulching\W+Use bark\.$/,
    ],
  ];
  const { search, paths } = await crawled(
    Object.fromEntries(cases.map(([, html], i) => [`/${i}`, `<title>Note ${i}</title>${html}`])),
  );
  for (const [word, , snippet] of cases) {
    expect(await search(word)).toMatchObject([{ snippet: expect.stringMatching(snippet) }]);
  }
  expect(await paths('orchard')).toEqual(['/0']);
  expect(await search('spirits')).toMatchObject([{ snippet: expect.not.stringContaining('spirits') }]);
});

test('tags and words with footnotes are found', async () => {
  const { paths } = await crawled({
    '/tags': '<p>Two cordials.<div class=tags><a>mulberry</a><a>elderflower</a></div>',
    '/notes': '<p>Add saffron<sup>a</sup> on the 47<sup>th</sup> day.',
  });
  for (const word of ['mulberry', 'elderflower']) expect(await paths(word)).toEqual(['/tags']);
  for (const word of ['saffron', '47th']) expect(await paths(word)).toEqual(['/notes']);
});

test('a hidden article and a shadow root are found, and a shell is explained', async () => {
  const { site, node, paths } = await crawled(
    {
      '/hidden': `<div style="visibility:hidden"><h1>Herons</h1><p>They nest in alders.</div>${SCRIPT}`,
      '/aside': `<article>Otters swim.</article><aside style="visibility:hidden">Cheap lottery tickets</aside>${SCRIPT}`,
      '/shadow/':
        '<x-card><template shadowrootmode="open"><p>Voles dig. <a href=/shadow/linked>More</a></template></x-card>' +
        '<template><p>Stoats hunt. <a href=/shadow/inert>More</a></template>',
      '/shadow/linked': '<p>Newts hide.',
      '/app': `<title>Ledger</title><div id=app>Loading…</div>${SCRIPT}`,
    },
    ['/hidden', '/aside', '/shadow/', '/app'],
  );
  const words = ['alders', 'otters', 'voles', 'newts', 'lottery', 'stoats', 'loading', 'ledger'];
  expect(await Promise.all(words.map(paths))).toEqual([
    ['/hidden'],
    ['/aside'],
    ['/shadow/'],
    ['/shadow/linked'],
    [],
    [],
    [],
    [],
  ]);
  expect(site.hits('/shadow/inert')).toBe(0);
  expect(JSON.stringify(await node.crawling.why(site.url('/app')))).toContain('needs scripts');
});

test('a translation and a next page that only the head names are crawled', async () => {
  const { site, paths } = await crawled(
    {
      '/': '<link rel=alternate hreflang=de href=/de/><link rel=next href=/2><link rel="alternate stylesheet" href=/dark><p>Swifts return.',
      '/de/': '<html lang=de><p>Mauersegler kehren zurück.',
      '/2': '<p>Swallows follow.',
    },
    ['/'],
  );
  expect([await paths('mauersegler'), await paths('swallows'), site.hits('/dark')]).toEqual([['/de/'], ['/2'], 0]);
});
