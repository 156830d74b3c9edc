import { describe, expect, test } from 'vitest';
import { H, pageOf } from './served.js';

const SHORT = 'Prune pears in winter.';
const SCRIPT = '<script src=app.js></script>';
const prose = (subject: string) =>
  `${subject} breaks down slowly over the winter, and the heap should be turned whenever the frost lets go of it, ` +
  'so that air reaches the middle and the worms can work.';
const times = (count: number, part: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => part(index)).join('');
const paragraphs = (count: number, subject: string) => times(count, (i) => `<p>${prose(`${subject} ${i}`)}</p>`);
const linesOf = async (html: string) => (await pageOf(html)).text.split(/\n+/);

describe('furniture', () => {
  test.each([
    ['a menu and a footer', `<nav><a href=/>Gooseberry</a></nav><main>${SHORT}</main><footer>Orchard Ltd</footer>`],
    ['a footer far longer than the text', `<main>${SHORT}</main><footer>${paragraphs(12, 'Gooseberry')}</footer>`],
    ['roles', `<div role=navigation>Gooseberry</div><div role=main>${SHORT}</div><div role=contentinfo>Ltd</div>`],
    [
      'ids',
      `<div id=header>Orchard</div><div id=menu>Home</div><p>${SHORT}<div id=footer>${prose('Gooseberry')}</div>`,
    ],
    ['a sidebar longer than the article', `<aside>${paragraphs(2, 'Gooseberry')}</aside><article>${SHORT}</article>`],
    ['a cookie banner', `<div id=cookie-banner>We use cookies, Gooseberry.</div><p>${SHORT}`],
    ['a long consent dialog', `<div id=CookieConsentDialog>${paragraphs(14, 'Gooseberry')}</div><p>${SHORT}`],
    ['a labelled banner', `<div aria-label="Cookie notice">Gooseberry</div><p>${SHORT}`],
    [
      'a nameless banner',
      `<div><h2>Gooseberry</h2><p>Wir nutzen Cookies. <button>Akzeptieren</button></div><p>${SHORT}`,
    ],
    ['noscript', `<noscript>Gooseberry needs JavaScript.</noscript><p>${SHORT}`],
    ['a warning about scripts', `<div class=no-js-warning>Gooseberry needs JavaScript.</div><p>${SHORT}`],
  ])('goes to the rest: %s', async (_, html) => {
    expect(await pageOf(html)).toMatchObject({ text: SHORT, rest: expect.stringContaining('Gooseberry') });
  });

  test('an article loses its teasers, buttons and comments, whose links are still given', async () => {
    const teaser = (i: number) => `<div><h3><a href=/t${i}>Teaser ${i}</a></h3><p>${prose('Another heap')}</div>`;
    const page = await pageOf(
      `<header><a href=/home>Orchard</a></header><div><h1>Heaps</h1><div class=x1>${paragraphs(6, 'Compost')}` +
        `<div class=share-bar><a href=/share>Share</a></div></div><div>${times(2, teaser)}</div>` +
        `<ol class=commentlist><li>${prose('My own heap')}</ol></div>`,
    );
    expect(page.text.split('\n\n')).toEqual(['Heaps', ...[0, 1, 2, 3, 4, 5].map((i) => prose(`Compost ${i}`))]);
    expect(page.rest).toMatch(/Orchard.*Share.*Teaser 1.*My own heap/s);
    expect(page.links.map(({ url }) => url.slice(H.length))).toEqual(['/home', '/share', '/t0', '/t1']);
  });

  test('is told by its links in a language without spaces, and with no names to go by', async () => {
    const sentence =
      '堆肥は冬の間にゆっくりと分解されるので、霜が解けたら山を切り返して、中まで空気が届くようにします。';
    const links = times(6, (i) => `<a href=/${i}>記事${i}</a><br>`);
    const page = await pageOf(`<div>${links}</div><div>${`<p>${sentence}`.repeat(5)}</div><div>果樹園</div>`);
    expect(page.text.split('\n\n')).toEqual(Array(5).fill(sentence));
  });

  test.each([
    '<table><tr><td class=linenos><pre>1\n2</pre><td><pre>if a:\n  b</pre></table>',
    '<table><tr><td class="rouge-gutter gl"><pre>1\n2</pre><td><pre>if a:\n  b</pre></table>',
    '<table><tr><td><pre>41\n42</pre><td><pre>if a:\n  b</pre></table>',
    '<pre><span class=ln>1</span>if a:\n<span class=ln>2</span>  b</pre>',
    '<pre class=line-numbers><button>Copy</button>if a:\n  b</pre>',
  ])('code has no line numbers: %j', async (html) => expect((await pageOf(html)).text).toBe('if a:\n  b'));

  test.each([
    '<a class=anchor href="#l">#</a> Layering',
    'Layering<a href="/page#l">¶</a>',
    'Layering <a href="#l">Permalink</a>',
    'Layering <span class=anchor>#</span>',
    '<a href="#l"><span>##</span> Layering</a>',
    '<i class=material-icons>shopping_cart</i> Layering',
    '<span class=material-symbols-outlined>home</span>Layering',
    '<span class="v-icon notranslate">arrow_back</span> Layering',
  ])('a heading has no sign and no name of an icon: %s', async (heading) => {
    expect(await pageOf(`<h3>${heading}</h3><p>${SHORT}`)).toMatchObject({ headings: ['Layering'] });
  });

  test.each([
    ['<h2>C<span>#</span></h2>', 'C#'],
    ['<h2><span class=law>§</span> 5</h2>', '§ 5'],
    ['<h2><a href="#link">Link</a></h2>', 'Link'],
    ['<p>Ann <span class=ln>Smith</span>', 'Ann Smith'],
    ['<p><span class=icon-label>pears</span>', 'pears'],
  ])('what only looks like a sign stays: %s', async (html, text) => expect((await pageOf(html)).text).toBe(text));

  test.each([
    ['<a>mulberry</a><a>elderflower</a>', 'mulberry elderflower'],
    ['<a href=#>mulberry</a><a href=#>elderflower</a>', 'mulberry elderflower'],
    ['<p class=topics><span>mulberry</span><span>elderflower</span>', 'mulberry elderflower'],
    ['<a href=/m>mul</a><a href=/m>berry</a>', 'mulberry'],
    [
      'saffron<sup>a</sup> cumin<sup><a href=#n>1</a></sup> mace<a href=#n><sup>2</sup></a>',
      'saffron a cumin 1 mace 2',
    ],
    ['47<sup>th</sup> XIX<sup>e</sup> m<sup>2</sup> H<sub>2</sub>O 10<sup>6</sup>', '47th XIXe m2 H2O 10 6'],
  ])('words end where a reader sees them end: %s', async (html, text) => expect((await pageOf(html)).text).toBe(text));
});

describe('pages that are no articles keep their text', () => {
  const links = times(8, (i) => `<li><a href=/${i}>Recipe ${i}</a>`);
  const replies = (name: string) => times(3, (i) => `<div class=${name}>${prose(`Reply ${i}`)}</div>`);
  const REPLIES = [0, 1, 2].map((i) => prose(`Reply ${i}`));

  test.each<[string, string, string[]]>([
    ['an index', `<h1>Recipes</h1><p>${prose('Jam')}<ul>${links}</ul>`, ['Recipe 0', 'Recipe 7']],
    ['an index in a nav', `<main><h1>All pages</h1><nav><ul>${links}</ul></nav></main>`, ['Recipe 0', 'Recipe 7']],
    [
      'an index of single links',
      `<h1>Guides</h1>${times(5, (i) => `<p><a href=/${i}>A long and thorough guide to the pruning of tree ${i}</a><p>${prose('It').slice(0, 120)}`)}`,
      ['A long and thorough guide to the pruning of tree 4'],
    ],
    [
      "a blog's front page",
      times(3, (i) => `<article><h2><a href=/${i}>Post ${i}</a></h2><p>${prose(`Reply ${i}`)}</article>`),
      ['Post 0', 'Post 2', ...REPLIES],
    ],
    [
      'a thread of posts',
      `<h1>Blight?</h1><div class=post>${paragraphs(4, 'Q')}</div><div class=post>Copper.</div>`,
      ['Copper.'],
    ],
    ['a thread of comments', `<h1>Blight?</h1>${replies('comment')}`, REPLIES],
    [
      'a thread of short comments',
      '<h1>Blight?</h1><div class=comment>Copper.</div><div class=comment>No.</div>',
      ['Copper.', 'No.'],
    ],
    [
      'a thread that says it is one',
      `<script type=application/ld+json>{"@type": "QAPage"}</script><h1>Blight?</h1>${paragraphs(2, 'Q')}${replies('comment')}`,
      REPLIES,
    ],
    ['a forum', `<body class=forum-topic><h1>Blight?</h1>${paragraphs(2, 'Q')}${replies('comment')}`, REPLIES],
    [
      'a forum for readers without scripts',
      `<div id=main></div><noscript>${replies('post')}</noscript>${SCRIPT}`,
      REPLIES,
    ],
    [
      'a manual on cookies and menus',
      `<h1>API</h1>${paragraphs(3, 'A')}<section id=cookie-banner><h2>Cookies</h2><dl><dt id=menu><a href=#m>menu()</a><dd>Opens it.</dl>` +
        `<aside class=sidebar><p>${prose('Insert')}</aside><pre><span class=comment># a remark</span></pre></section>`,
      ['Cookies', 'menu()', 'Opens it.', prose('Insert'), '# a remark'],
    ],
    [
      'folding questions',
      `<h2><button>When to prune?</button></h2>${paragraphs(1, 'A')}<div><button aria-expanded=false>Why?</button></div>${paragraphs(1, 'B')}`,
      ['When to prune?', 'Why?'],
    ],
    ['a quotation', `${paragraphs(2, 'A')}<blockquote>Be kind.<footer>A proverb</footer></blockquote>`, ['A proverb']],
    [
      'a product',
      `<h1>Spade</h1><div><b>£20</b><ul><li>Ash handle</ul></div><div>${paragraphs(2, 'It')}</div>`,
      ['£20', 'Ash handle'],
    ],
    ['a page in a form', '<form><h1>Hours</h1><p>Open 9 to 5.</form><p>Orchard Ltd', ['Open 9 to 5.']],
    [
      'an address',
      '<h1>Kontakt</h1><div class=contact><address>1 Pear Lane</address><p>0113 555</div>',
      ['1 Pear Lane', '0113 555'],
    ],
    [
      'a menu of dishes',
      `<h1>Our menu</h1><p>Daily.<div class=menu>${times(5, (i) => `<p class=menu-item>Soup ${i}`)}</div>`,
      ['Soup 4'],
    ],
    [
      'a recipe for cookies',
      `<h1>Cookies</h1><div class=cookie-recipe>${paragraphs(1, 'Dough')}</div><p>Enjoy.`,
      [prose('Dough 0')],
    ],
    ['one line under a heading', '<h1>About</h1><div class=author-bio>I grow pears.</div>', ['I grow pears.']],
    ['one word', 'Closed', ['Closed']],
  ])('%s', async (_, html, wanted) => {
    const lines = await linesOf(
      html.replace(/^(<body[^>]*>)?(.*)$/s, '$1<nav>Gooseberry</nav>$2<footer>Gooseberry</footer>'),
    );
    expect(lines).toEqual(expect.arrayContaining(wanted));
    expect(lines).not.toContain('Gooseberry');
  });
});

describe('what scripts would show', () => {
  const article = `<h1>Pears</h1>${paragraphs(2, 'Compost')}`;

  test.each([
    `<div style="visibility:hidden">${article}</div>`,
    `<nav>Home</nav><div class=preloader>Loading…</div><main style="opacity:0">${article}</main>`,
    `<h1>Orchard</h1><p>A blog on fruit</p><div hidden>${article}<aside hidden>Gooseberry</aside></div>`,
  ])('a hidden article is read: %#', async (html) => {
    const { text, rest, needsScripts } = await pageOf(html + SCRIPT);
    expect([text.includes(prose('Compost 1')), needsScripts]).toEqual([true, false]);
    expect(text + rest).not.toContain('Gooseberry');
  });

  test.each([
    `<article>${SHORT}</article><div style="visibility:hidden"><h1>Gooseberry</h1>${paragraphs(3, 'Gooseberry')}</div>`,
    `<h1>Pears</h1><p>${SHORT}<div hidden>${paragraphs(3, 'Gooseberry')}</div>`,
    `<p>${SHORT}</p><aside hidden>${paragraphs(3, 'Gooseberry')}</aside>`,
  ])('hidden text beside a visible article is not: %#', async (html) => {
    const { text, rest } = await pageOf(html + SCRIPT);
    expect(text).toContain(SHORT);
    expect(text + rest).not.toContain('Gooseberry');
  });

  test.each([
    '<div id=app>Loading…</div>',
    '<div id=app>Loading the application, please wait</div>',
    '<nav>Accueil</nav><div id=root><p>Chargement en cours</div><footer>Verger</footer>',
    '<app-root>Ladataan...</app-root>',
    '<div id=app>{{ message }}</div>',
  ])('%s needs scripts', async (html) => {
    expect(await pageOf(html + SCRIPT)).toMatchObject({ text: '', needsScripts: true });
  });

  test.each([
    '<div id=app><h1>Loading a kiln</h1><p>Stack it loosely.</div>',
    '<div id=app>Loading bay 4 is shut.</div>',
  ])('%s needs none', async (html) => {
    expect(await pageOf(html + SCRIPT)).toMatchObject({ text: expect.stringMatching(/^Loading/), needsScripts: false });
  });
});

describe('large pages', () => {
  test('blocks past the limit are cut', async () => {
    const { blocks, cut } = await pageOf('<p>a'.repeat(250_000));
    expect(cut).toBe('only the first 200000 blocks of text were read');
    expect(blocks?.length).toBeLessThanOrEqual(200_000);
  });

  test('an article is found under hundreds of wrappers, beside thousands of boxes', async () => {
    const page = await pageOf(
      `${'<div class=sidebar-wrap>'.repeat(500)}<main>${SHORT}</main>${'<div class=ad><button>OK</button></div>'.repeat(20_000)}`,
    );
    expect(page.text).toBe(SHORT);
  });
});

describe('text with the name or the place of furniture', () => {
  const own = `<p>${prose('Gooseberry')}</p>`;
  const body = paragraphs(4, 'Compost');
  const member = (text: string) => `<div><h3>turn</h3><div class=tsd-comment>${text}</div></div>`;
  test.each([
    [
      'replies in a forum',
      `<title>Heaps - Garden forum</title><h1>Heaps</h1><div>${body}</div>${times(2, () => `<div class=comment>${own}</div>`)}`,
    ],
    [
      'an opinion piece',
      `<div class=content--comment><h1>Heaps</h1>${own}${body}</div><div>${paragraphs(1, 'More')}</div>`,
    ],
    [
      'comments from source code',
      `<main><h1>Heap</h1><pre>class Heap</pre>${body}${member(own)}${member(SHORT)}</main>`,
    ],
    [
      'dishes',
      `<main><h1>Roma</h1>${body}<div class=menu><div class=menu-item><h3>Gooseberry fool</h3><p>With cream</div></div></main>`,
    ],
    [
      'a recipe',
      `<article><h1>Oat cookies</h1>${body}<ul class=cookie-recipe><li>Oats<li>Gooseberry jam</ul></article>`,
    ],
    ["a person's page", `<main><h1>A gardener</h1><div class=bio>${own}</div>${paragraphs(8, 'Compost')}</main>`],
    [
      'a section on social care',
      `<main><h1>Care</h1>${body}<div id=social-care><h2>Social care</h2>${own}</div></main>`,
    ],
    [
      'a banner with the headline',
      `<div class="hero banner"><h1>Heaps</h1>${own}</div><div>${paragraphs(8, 'Compost')}</div>`,
    ],
    ['what React streams', `<main><div>Loading...</div></main><div hidden id=S:0><h1>Heaps</h1>${own}</div>${SCRIPT}`],
  ])('is content: %s', async (_, html) => {
    const { text } = await pageOf(html);
    expect(text).toContain('Gooseberry');
    expect(text).not.toContain('Loading');
  });
});
