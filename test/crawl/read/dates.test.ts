import { describe, expect, test } from 'vitest';
import { type Page, readResource } from '../../../crawl/mod.js';
import { writtenDates } from '../../../crawl/read/written-date.js';

const FETCHED_AT = Date.UTC(2025, 5, 15, 12);
const PROSE = `<p>${'The heron stands in the shallows and waits for a fish to come near. '.repeat(5)}</p>`;
const HEADING = '<title>Herons of the marsh</title><h1>Herons of the marsh</h1>';

async function read(html: string, path = '/herons', headers: Record<string, string> = {}): Promise<Page> {
  const result = await readResource({
    url: `https://marshnotes.test${path}`,
    headers: { 'content-type': 'text/html; charset=utf-8', ...headers },
    body: Buffer.from(html),
    fetchedAt: FETCHED_AT,
  });
  if (result.kind !== 'page') throw new Error(`not a page: ${result.kind}`);
  return result.page;
}

const dayOf = (time: number | undefined) =>
  time === undefined ? undefined : new Date(time).toISOString().slice(0, 10);
const meta = (name: string, content: string) => `<meta property="${name}" content="${content}">`;
const jsonLd = (value: unknown) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;
const COMMENT =
  '<div itemscope itemtype="https://schema.org/Comment"><time itemprop="datePublished" datetime="2024-02-02">then</time><p>Nice.</p></div>';

test.each([
  ['9 March 2016', 'en', '2016-03-09'],
  ['Wed, Sept. 9th, 2016', '', '2016-09-09'],
  ['the 9th of March, 2016', 'en', '2016-03-09'],
  ['9. März 2016', 'en', '2016-03-09'],
  ['1er février 2016', 'fr', '2016-02-01'],
  ['9 de agosto de 2016', '', '2016-08-09'],
  ['9 listopada 2016', 'pl', '2016-11-09'],
  ['9. listopada 2016.', 'hr', '2016-10-09'],
  ['9 марта 2016 г.', 'ru', '2016-03-09'],
  ['2016. március 9.', 'hu', '2016-03-09'],
  ['٩ مارس ٢٠١٦', 'ar', '2016-03-09'],
  ['公開2016年3月9日', 'ja', '2016-03-09'],
  ['9.3.2016, 10:30', '', '2016-03-09'],
  ['09/03/2016', 'fr', '2016-03-09'],
  ['09/03/2016', 'en-GB', '2016-03-09'],
  ['09/03/2016', 'en-US', '2016-09-03'],
  ['03/19/2016', 'en', '2016-03-19'],
  ['09/03/2016', 'en', undefined],
  ['30 February 2016', 'en', undefined],
  ['Posted on09.03.2016', 'en', '2016-03-09'],
  ['v9.3.2016', 'en', undefined],
  ['9 herons 2016', 'en', undefined],
  ['build 10.1.3.2016', 'en', undefined],
])('"%s" in a page that declares "%s" is %s', (text, language, expected) => {
  expect(dayOf(writtenDates(text, language).at(0)?.time)).toBe(expected);
});

describe("a page's date", () => {
  test.each([
    [
      'Open Graph, before a later change',
      meta('article:modified_time', '2020-01-01') + meta('article:published_time', '2016-03-09') + HEADING,
    ],
    [
      'the day that the page names, whatever its zone',
      meta('article:published_time', '2016-03-09T23:30:00-08:00') + HEADING,
    ],
    ['a citation tag', `<meta name="citation_publication_date" content="2016/03/09">${HEADING}`],
    [
      "JSON-LD's main entity",
      jsonLd({
        '@graph': [
          { '@type': 'ImageObject', datePublished: '2011-01-01' },
          { '@type': 'NewsArticle', headline: 'Otters return', datePublished: '2012-01-01' },
          {
            '@type': 'NewsArticle',
            comment: [{ '@type': 'Comment', datePublished: '2024-02-02' }],
            headline: 'Herons of the marsh',
            datePublished: '2016-03-09',
          },
        ],
      }) + HEADING,
    ],
    [
      'microdata',
      `${HEADING}${PROSE}${PROSE}<span itemprop="datePublished" content="2016-03-09">long ago</span>${COMMENT}`,
    ],
    ['<time> under the heading', `${HEADING}<time datetime="2016-03-09">long ago</time>${PROSE}${COMMENT}`],
    ['a byline', `<header>Sunday, 15 June 2025</header><main>${HEADING}<p>By Staff, 9 March 2016</p>${PROSE}</main>`],
    ['a byline with two dates', `${HEADING}<p>Aktualisiert am 02.02.2024, veröffentlicht am 09.03.2016</p>${PROSE}`],
    ['a dateline', `${HEADING}<p>Leeds, 9 March 2016 – ${PROSE.slice(3)}`],
    [
      'a byline in a layout with a sidebar',
      `${HEADING}<div class="wrap sidebar-right"><p>9 March 2016</p>${PROSE}</div>`,
    ],
    ['a line below the text', `${HEADING}${PROSE}${PROSE}${PROSE}<p>This entry was posted on March 9, 2016.</p>`],
    [
      'the past, when a tag lies in the future',
      `${meta('article:published_time', '2031-01-01')}${HEADING}<p>9 March 2016</p>${PROSE}`,
    ],
    ['the last change, if there is no other', `${HEADING}${PROSE}<footer>Last updated on Mar 09, 2016.</footer>`],
  ])('comes from %s', async (_, html) => expect(dayOf((await read(html)).date)).toBe('2016-03-09'));

  test.each(['/2016/03/09/herons/', '/2016/3/9/herons', '/posts/2016-03-09-herons.html', '/news/20160309/herons'])(
    'comes from the address %s',
    async (path) => expect(dayOf((await read(HEADING + PROSE, path)).published)).toBe('2016-03-09'),
  );

  test.each([
    ['an opening sentence', `<p>On 2 February 2024, a count began. ${PROSE.slice(3)}`],
    ['a comment in microdata', COMMENT],
    ['a comment', '<ol class="comment-list"><li><time datetime="2024-02-02">2 February 2024</time> Nice.</ol>'],
    ['a comment under its heading', `${PROSE}<h2>2 responses</h2><p>Posted on 2 February 2024</p><p>Nice.</p>`],
    [
      'a related article',
      `${PROSE}<article><h3><a href="/otters">Otters</a></h3><time datetime="2024-02-02">then</time></article>`,
    ],
    ['a code example', '<pre>2024-02-02 <time datetime="2024-02-02">x</time></pre><p><code>2024-02-02</code></p>'],
    ['the subject', '<p>The count takes place on 2 February 2024.</p><p>Deadline: 3 February 2024</p>'],
    [
      'a list of posts',
      '<ul><li>2 February 2024 <a href="/a">Otters</a><li>1 January 2024 <a href="/b">Voles</a></ul>',
    ],
    ['the future', `${meta('article:modified_time', '2077-01-01')}<time datetime="2025-06-20">soon</time>`],
    ['broken JSON-LD', '<script type="application/ld+json">{"datePublished": </script>'],
  ])('is not that of %s', async (_, html) => expect((await read(HEADING + html + PROSE)).date).toBeUndefined());

  test("is the address's day when a tag in UTC falls on the next", async () => {
    const page = await read(meta('article:published_time', '2016-03-10T02:30:00Z') + HEADING, '/2016/03/09/herons');
    expect(dayOf(page.date)).toBe('2016-03-09');
  });

  test('is not a future or impossible day in the address, or a future Last-Modified', async () => {
    for (const path of ['/2029/03/09/herons/', '/2016/13/09/herons/', '/item/120160309']) {
      expect((await read(HEADING, path, { 'last-modified': 'Fri, 01 Jan 2077 00:00:00 GMT' })).date).toBeUndefined();
    }
  });

  test('is that of publication, and the change is kept beside it', async () => {
    const published = meta('article:published_time', '2016-03-09T08:00:00Z');
    const time = Date.UTC(2016, 2, 9, 8);
    const changed = await read(published + meta('article:modified_time', '2020-01-01') + HEADING);
    expect(changed).toMatchObject({ date: time, published: time, modified: Date.UTC(2020, 0, 1) });
    expect((await read(published + meta('article:modified_time', '2077-01-01') + HEADING)).modified).toBeUndefined();
  });
});

describe("a page's title", () => {
  const [site, dated] = [meta('og:site_name', 'The Reed Bed'), meta('article:published_time', '2016-03-09')];
  test.each([
    ['<title>Untitled Document</title><h1>Herons</h1>', 'Herons'],
    ['<title>marshnotes.test</title><h1 class="site-title">Notes</h1><h2>Herons</h2>', 'Herons'],
    [`<title>The Reed Bed</title>${site}${meta('og:title', 'Herons | The Reed Bed')}`, 'Herons'],
    [`<title>Herons - Birds - The Reed Bed</title>${dated}<h1>The latest</h1><h1>Herons</h1>`, 'Herons'],
    [`<title>Herons – and egrets | The Reed Bed</title>${site}${dated}`, 'Herons – and egrets'],
    ['<title>Installing — Heron 2.1 manual</title><h1>Installing</h1>', 'Installing — Heron 2.1 manual'],
    [`<title>Installing | Heron</title>${meta('og:title', 'Installing')}<h1>Installing</h1>`, 'Installing | Heron'],
  ])('of %s is %s', async (html, title) => expect((await read(html + PROSE)).title).toBe(title));

  test("is the site's name on its root page", async () => {
    expect((await read(`<title>The Reed Bed</title>${site}<h1>Welcome</h1>${PROSE}`, '/')).title).toBe('The Reed Bed');
  });

  test('leaves the words that it drops in the rest', async () => {
    expect((await read(`<title>Herons | The Reed Bed</title>${dated}<h1>Herons</h1>${PROSE}`)).rest).toContain(
      'Reed Bed',
    );
  });
});
