import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkSelectors, readResource } from '../../../crawl/mod.js';
import { H, pageOf, readServed } from './served.js';

const bytes = (text: string) => Buffer.from(text, 'latin1');
const direct = (html: string, url = `${H}/`) =>
  readResource({ url, headers: { 'content-type': 'text/html' }, body: Buffer.from(html) });

describe('text', () => {
  test.each([
    ['<dl><dt>pear</dt><dd>plum<br>fig</dd></dl><p><b>M</b>ango', 'pear\n\nplum\nfig\n\nMango'],
    ['<p>cedar<script>if (a<b) show("</p>birch")</script>', 'cedar'],
    ['<style>p{}</style><template><p>a</template><!-- b --><svg><title>c</title></svg>d', 'd'],
    ['<table><tr><td>a<td>b</table>', 'a\tb'],
    ['<select><option>c<option>d</select>', 'c d'],
    ['<p>a\r\n\tb&nbsp;c &amp; d\x1b[0m</p><pre>e\n\n  f</pre>', 'a b c & d\n\ne\n\n  f'],
    ['<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript><p>walnut', 'walnut'],
    [
      '<p>so <span style="display: none"><math>x</math></span><img class=mwe-math-fallback-image-inline aria-hidden=true alt="{\\displaystyle x^{2}}"> holds',
      'so x^{2} holds',
    ],
    ['<ruby>北<rt>bei</rt>京<rt>jing</rt></ruby> long<wbr>word', '北京 longword'],
  ])('of %j', async (html, text) => expect((await pageOf(html)).text).toBe(text));

  test.each([
    'hidden',
    'aria-hidden=true',
    'style="DISPLAY : none !important"',
    'style="visibility:/**/hidden"',
    'style="opacity:0"',
    'style="font-size:0"',
    'style="position:absolute;left:-9999px"',
    'style="text-indent:-100em"',
    'style="height:0;overflow:hidden"',
    'style="color:#FFFFFF;background:white"',
    'style="clip:rect(0,0,0,0)"',
  ])('under %s is left out, and its links vouch for nothing', async (attributes) => {
    const page = await pageOf(`<p>seen</p><div ${attributes}><h2>spam</h2><a href=/x>spam</a></div>too`);
    expect(page).toMatchObject({ text: 'seen\n\ntoo', headings: [], links: [{ text: '', endorsed: false }] });
  });

  test.each([
    '<details><summary></summary>kept</details>',
    '<div hidden=until-found>kept',
    '<div role=tabpanel hidden aria-hidden=true>kept',
    '<button aria-controls=p></button><div id=p hidden>kept',
    '<a href="#p"></a><div id=p style="display:none">kept',
    `<button onclick="show('p')"></button><div id=p style="display:none">kept`,
    '<div class="accordion-body" style="display:none">kept',
    '<body style="visibility:hidden">kept',
    '<div style="opacity:0;transform:translateY(9px)">kept',
    '<div style="font-size:0"><span style="font-size:14px">kept',
    '<div style="color:#fff;font-size:.8em;width:5%;overflow:hidden">kept',
  ])('that a reader can see stays: %s', async (html) => expect((await pageOf(html)).text).toBe('kept'));

  test('is missing when a page needs scripts', async () => {
    const app = '<div id=app></div><script src=app.js></script>';
    expect(await pageOf(app)).toMatchObject({ needsScripts: true, text: '' });
    expect(await pageOf(`<noscript>Enable JavaScript.</noscript>${app}`)).toMatchObject({
      needsScripts: true,
      text: '',
    });
    expect(await pageOf(`${app}<noscript>${'post '.repeat(99)}</noscript>`)).toMatchObject({ needsScripts: false });
    expect(await pageOf(`${app}a`)).toMatchObject({ needsScripts: false });
  });

  test.each(['application/xhtml+xml', 'application/xml'])('of XHTML as %s survives empty elements', async (type) => {
    const xhtml = '<?xml version="1.0"?><html xml:lang="de"><script src="a"/><title/><p>a <![CDATA[b]]></p></html>';
    expect(await pageOf(xhtml, { type })).toMatchObject({ text: 'a b', language: 'de' });
  });
});

describe('charsets', () => {
  test.each([
    ['text/html; charset=windows-1251', Buffer.from('\ufeff<title>ёлка</title>'), 'ёлка'],
    ['text/html; charset="windows-1251"', bytes('<meta charset=utf-8><title>\xb8\xeb\xea\xe0</title>'), 'ёлка'],
    ['text/html', Buffer.from(`<!--${'x'.repeat(3000)}--><meta charset=utf-8><title>كتاب</title>`), 'كتاب'],
    ['text/html', bytes(`<!--charset${'x'.repeat(9000)}--><META CHARSET=koi8-r><title>\xc4\xc1</title>`), 'да'],
    ['text/html; charset=nonsense', Buffer.from('<title>Łódź</title>'), 'Łódź'],
    [
      'text/html',
      bytes('<meta http-equiv=Content-Type content="text/html; charset=EUC-KR"><title>\xc7\xd1</title>'),
      '한',
    ],
    ['text/html; charset=iso-8859-1', bytes('<title>\x93caf\xe9\x94</title>'), '“café”'],
    ['text/html', bytes('<?xml version="1.0" encoding="ISO-8859-2"?><title>\xb3</title>'), 'ł'],
    ['text/html', Buffer.from('\ufeff<title>Zoë</title>', 'utf16le'), 'Zoë'],
    ['', Buffer.from('<!doctype html><title>Zoë</title>'), 'Zoë'],
  ])('%#: %s', async (type, body, title) => expect((await pageOf(body, { type })).title).toBe(title));
});

describe('what a page says of itself', () => {
  test('title, description, language, date and headings', async () => {
    const page = await pageOf(
      `<html lang=pt-BR><title> A &amp;\n B </title><meta name=Description content="About">
       <meta property=article:published_time content="2024-03-01T10:00"><h1>One <i>two</i></h1><dl><dt>term<dd>x</dl>`,
      { headers: { 'last-modified': 'Sat, 01 Jun 2024 00:00:00 GMT' } },
    );
    expect(page).toMatchObject({
      title: 'A & B',
      description: 'About',
      language: 'pt',
      date: Date.UTC(2024, 2, 1, 10),
    });
    expect(page.headings).toEqual(['One two', 'term']);
  });

  test('falls back on headings and headers', async () => {
    const headers = { 'last-modified': 'Sat, 01 Jun 2024 00:00:00 GMT', 'content-language': 'FR, en' };
    const page = await pageOf('<meta name=date content=01/02/2024><h1>Head</h1>', { headers });
    expect(page).toMatchObject({ title: 'Head', language: 'fr', date: Date.UTC(2024, 5, 1) });
    const json = '<script type=application/ld+json>{"dateModified": "2023-05-06T01:00:00+0100"}</script>';
    expect(await pageOf(json)).toMatchObject({ date: Date.UTC(2023, 4, 6), needsScripts: false });
  });

  test.each([
    ['<meta name=ROBOTS content="NoIndex nosnippet">', [], ['noindex', 'nosnippet']],
    ['<meta name=rookery content=none><meta name=robots content=all>', [], ['noindex', 'nofollow']],
    ['<meta name=otherbot content=noindex><meta name=robots content="max-image-preview: none">', [], []],
    ['', ['otherbot: noindex, nofollow', 'noarchive'], ['noarchive']],
    ['', ['otherbot: noindex, Rookery: nofollow, max-snippet: 0'], ['nofollow', 'nosnippet']],
    ['', ['unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, noindex'], ['noindex']],
  ])('robots directives %j %j', async (html, header, expected) => {
    const page = await pageOf(`${html}<a href=/x>x</a>`, { headers: { 'x-robots-tag': header } });
    expect((['noindex', 'nofollow', 'noarchive', 'nosnippet'] as const).filter((name) => page[name])).toEqual(expected);
    expect(page.links[0].endorsed).toBe(!page.nofollow);
  });

  test('canonical, from the head or a header but not from the body', async () => {
    const tag = '<link rel=Canonical href="/tag#x">';
    const headers = { link: '</next>; rel=next, </header>; rel="canonical"' };
    expect((await pageOf(tag)).canonical).toBe(`${H}/tag`);
    expect((await pageOf(tag, { headers })).canonical).toBe(`${H}/header`);
    expect((await pageOf(`<p>comment</p>${tag}`)).canonical).toBeUndefined();
  });

  test.each([
    '<meta http-equiv=refresh content="0;url=/new">',
    `<META CONTENT="30 ; URL = '/new'" HTTP-EQUIV=" Refresh">`,
    '<meta http-equiv=refresh content=0,/new><title>Moved</title>',
    '<meta http-equiv=refresh content="url=/new">',
    '<meta http-equiv=refresh content="5; /new"><p>Now <a href=/new>here</a>',
    '<script>go()</script><noscript><meta http-equiv=refresh content="0;url=/new"></noscript>',
  ])('a stub redirects: %s', async (html) =>
    expect(await readServed(html)).toEqual({ kind: 'redirect', to: `${H}/new` }),
  );

  test('a page that reloads itself, or has something to say, is no redirect', async () => {
    expect((await pageOf('<meta http-equiv=refresh content=60>')).links).toEqual([]);
    const page = await pageOf('<meta http-equiv=refresh content="600;url=/logout"><p>walnut');
    expect(page).toMatchObject({ text: 'walnut', links: [{ url: `${H}/logout`, endorsed: false }] });
  });
});

describe('references', () => {
  test.each([
    ['<base href="/forum/"><a href="t/1">', ['/forum/t/1']],
    ['<a href="t/1"></a><base target=x><base href="/forum/"><base href="/no/">', ['/forum/t/1']],
    ['<base href="javascript:x"><a href="t">', ['/a/b/t']],
    ['<a href="http://[x">a</a> <a href="/b">b</a>', ['/b']],
    ['<a href="/wiki/Čačak">', ['/wiki/%C4%8Ca%C4%8Dak']],
    ['<a href="/p?a=1&copy=2&amp;b#x">p</a><a href="/p?a=1&copy=2&b#y">p</a>', ['/p?a=1&copy=2&b']],
    ['<a href=#x></a><a href=c#y></a><a href=""></a><a href=mailto:a@b.test></a><area href=/m>', ['/m']],
    ['<a href="//u:p@site.test/">', []],
    ['<base href="http://u:p@site.test/"><a href=x>', ['/x']],
  ])('links of %s', async (html, paths) => {
    expect((await pageOf(html)).links.map(({ url }) => url)).toEqual(paths.map((path) => H + path));
  });

  test("a page's own password reaches no link or image", async () => {
    const reading = await direct('<a href=x>x</a><img src=i.png><img src="//u@site.test/j">', 'http://u:p@site.test/');
    expect(reading).toMatchObject({ page: { links: [{ url: `${H}/x` }], images: [{ url: `${H}/i.png` }] } });
  });

  test('anchor text, with alt text and rel', async () => {
    const html = '<a href=/1><img alt=Logo src=l.png>home<p>page</a><a href=/2 rel="x UGC">b</a><a href=/1>again';
    expect((await pageOf(html)).links).toEqual([
      { url: `${H}/1`, text: 'Logo home page', endorsed: true },
      { url: `${H}/2`, text: 'b', endorsed: false },
      { url: `${H}/1`, text: 'again', endorsed: true },
    ]);
  });

  test('images, frames and feeds', async () => {
    const page = await pageOf(`<link rel=alternate type=application/atom+xml href=/feed><link rel=alternate href=/de>
      <figure><img src=/a.png alt=Rook><figcaption>A <b>nest</b></figcaption></figure><img src=/p.gif width=1>
      <img srcset="data:image/gif;base64,R0lG 1x, /big.png 2x"><img src="data:,x" data-src=/lazy.png>
      <img srcset="/w,1.png, /w,2.png 2x"><frameset><frame src="/menu"></frameset><iframe src=/in>no</iframe>`);
    expect(page.images[0]).toEqual({ url: `${H}/a.png`, alt: 'Rook', caption: 'A nest' });
    expect(page.images.slice(1).map(({ url }) => url)).toEqual([`${H}/big.png`, `${H}/lazy.png`, `${H}/w,1.png`]);
    expect(page).toMatchObject({ frames: [`${H}/menu`, `${H}/in`], listings: [`${H}/feed`], links: [] });
  });
});

describe('selectors', () => {
  const html = `<title>T</title><nav><a href=/n>nav</a></nav><main><h1>a &lt;b&gt; é</h1><p class=k>c<i class=ad>ad</i>
    <script>1<2&&x("<p>")</script></main><span class=k>d</span>`;

  test('choose the text, in document order and once, but not the links', async () => {
    const page = await pageOf(html, { selectors: { keep: ['.k', 'main'], drop: ['.ad'] } });
    expect(page).toMatchObject({
      title: 'T',
      text: 'a <b> é\n\nc\n\nd',
      headings: ['a <b> é'],
      links: [{ text: 'nav' }],
    });
    expect(await pageOf(html, { selectors: { keep: [], drop: ['main'] } })).toMatchObject({ text: 'd', rest: 'nav' });
    const none = await pageOf(html, { selectors: { keep: ['#none'], drop: [] } });
    expect(none).toMatchObject({ text: '', cut: expect.stringContaining('selectors') });
  });

  test('are checked', () => {
    expect(checkSelectors({ keep: ['main > p:not(.a)', 'a,b'], drop: ['[role=x]'] })).toBeUndefined();
    for (const bad of ['', 'a[', 'p:nonsense', 'a,,b', 'nav p::before']) {
      expect(checkSelectors({ keep: [], drop: [bad] }), bad).toContain('selector');
    }
  });
});

describe('bad input', () => {
  test('markup nested 100,000 deep is cut, and thousands of unclosed tags are not', async () => {
    const deep = `<p>top</p>${'<div>'.repeat(100_000)}bottom`;
    expect(await pageOf(deep)).toMatchObject({ text: 'top', cut: expect.stringContaining('nested') });
    expect(await readServed(deep, { selectors: { keep: ['p'], drop: [] } })).toMatchObject({ kind: 'unreadable' });
    const old = await pageOf('<font>a<script>no</script><br>'.repeat(3000));
    expect([old.text.split(/\n+/), old.cut]).toEqual([Array(3000).fill('a'), undefined]);
  });

  test('a million links, a long base and endless text are cut', async () => {
    const links = (count: number) => Array.from({ length: count }, (_, i) => `<a href=${i}>`).join('');
    const many = await pageOf(links(600_000));
    expect([many.links.length, many.cut]).toEqual([20_000, 'only the first 20000 links were read']);
    await expect(pageOf(links(1_000_000))).rejects.toThrow('limit of 10 MiB');
    expect((await pageOf(`<base href=/${'a'.repeat(2000)}/>${links(9000)}`)).links.length).toBeLessThan(1000);
    const long = await pageOf(`a${'😀'.repeat(1_100_000)}`);
    expect([long.text.length, long.cut]).toEqual([1_999_999, expect.stringContaining('characters')]);
  });

  test('binary data is unreadable', async () => {
    expect(await readServed(Buffer.alloc(100))).toMatchObject({ kind: 'unreadable' });
  });

  test('any tag soup is a page with tidy lines', async () => {
    const tags = 'a href=x,p,h1,dt,pre,svg,title,figure,figcaption,img src=i,form,script,b hidden'.split(',');
    const pieces = [...tags.flatMap((tag) => [`<${tag}>`, `</${tag}>`, `<${tag}/>`]), 'w', ' ', '\n', '&', '<', '<!--'];
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }), async (soup) => {
        const reading = await direct(soup.join(''));
        if (reading.kind !== 'page') throw new Error(reading.kind);
        const { text, blocks = [] } = reading.page;
        for (const { kind, start, end } of blocks) {
          expect(text.slice(start, end)).not.toMatch(kind === 'code' ? /^$|^\n|\n\n\n|\s$/ : /^$|^\s|\s\s|\s$/);
        }
      }),
      { numRuns: 1000 },
    );
  });

  test('a reading does not keep its source alive', async () => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const used = () => (collect(), process.memoryUsage().heapUsed + process.memoryUsage().external);
    const words = 'enough-letters-for-a-slice';
    const html = `<title>${words}</title><meta name=description content=${words}><!--${'x'.repeat(500_000)}-->
      <h1><a href=/${words}>${words}</a></h1><img src=/${words} alt=${words}>`;
    const resource = { url: `${H}/`, headers: { 'content-type': 'text/html' }, body: Buffer.from(html) };
    const before = used();
    const readings = [];
    for (let i = 0; i < 60; i++) readings.push(await readResource(resource));
    expect(used() - before).toBeLessThan((readings.length * html.length) / 4);
  });
});
