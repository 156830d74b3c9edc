import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';
import type { Block } from '../../../crawl/read/blocks.js';
import { BLOCK_KINDS } from '../../../protocol/mod.js';
import { copyOf, MANUAL } from '../../support/copies.js';
import { servePages } from '../../support/pages.js';
import { startTestNode } from '../../support/swarm.js';

async function stored(line: { url: string }) {
  const served = await servePages(await startTestNode());
  await served.add([line]);
  const { text } = await served.call(`/copy?url=${line.url}`);
  const article = /<article[^>]*>([^]*)<\/article>/.exec(text)![1];
  return { article, json: JSON.parse((await served.call(`/api/v1/page?url=${line.url}`)).text) };
}

test('the stored copy and the API show the structure', async () => {
  const page = { ...copyOf(MANUAL), published: '2021-04-05T00:00:00.000Z' };
  const { article, json } = await stored(page);
  expect(json).toMatchObject(page);
  const markup = article.replace(/ (?:dir|tabindex|scope)="\w+"/g, '').replace(/>\s+</g, '><');
  for (const part of [
    '<h1 id="section-kilns"><a href="#section-kilns">Kilns</a></h1><p>Fire slowly.<br />Cool *more* slowly.</p>',
    '<h2 id="section-load"><a href="#section-load">Loading</a></h2>',
    '<ol start="1"><li>Stack the shelves<ul><li>bisque</li><li>glaze</li></ul></li><li>Set the timer</li></ol>',
    '<pre><code>if hot:\n    wait()</code></pre><ol start="3">',
    '<tr><th>Cone</th><th>°C</th></tr><tr><td>04</td>',
    '<blockquote><p>Patience.</p><p>Then more.</p></blockquote>',
  ]) {
    expect(markup).toContain(part);
  }
});

test('hostile text, anchors and levels stay text', async () => {
  const text = '"><script>alert(1)</script>\u202e';
  const blocks = BLOCK_KINDS.map((kind): Block => ({ kind, text, level: 99_999, anchor: `loading ${text}` }));
  const { article } = await stored(copyOf(blocks));
  const elements = DomUtils.findAll(() => true, parseDocument(article).children);
  expect(article).not.toContain('\u202e');
  expect([...new Set(elements.map(({ name }) => name))].sort().join(' ')).toBe(
    'a blockquote code div h1 h6 li p pre table td tr ul',
  );
  for (const { attribs } of elements) expect(attribs.id ?? attribs.href ?? 'section-').toMatch(/^#?section-/);
});

test('a page without blocks has a paragraph for each line', async () => {
  const line = { url: 'https://example.org/old', title: 'Old', text: 'Old\nOne\n\nTwo' };
  const { article, json } = await stored(line);
  expect(article.match(/<(?:p|h1)[^>]*>\w+/g)).toEqual([
    '<h1 dir="auto">Old',
    '<p dir="auto">One',
    '<p dir="auto">Two',
  ]);
  expect(json).not.toHaveProperty('blocks');
});

test("the query's words are marked in every kind of block, and the first in the result's section is the target", async () => {
  const { add, call } = await servePages(await startTestNode());
  await add([copyOf(MANUAL)]);
  const marks = async (parameters: string) => {
    const { text } = await call(`/copy?url=https://example.org/kilns&${parameters}`);
    return Array.from(text.matchAll(/<mark( id="match")?>(.*?)<\/mark>/g), ([, id, word]) => (id ? `#${word}` : word));
  };
  expect(await marks('q=firing')).toEqual(['#Fire', 'Firing', 'fire']);
  expect(await marks('q=firing&section=load')).toEqual(['Fire', '#Firing', 'fire']);
  expect(await marks('q=slowly&section=load')).toEqual(['#slowly', 'slowly']);
  expect(await marks('q=kilns+glaze+wait+1063+patience')).toEqual([
    '#Kilns',
    'glaze',
    'wait',
    '1063',
    'Patience',
    'kiln',
  ]);
  expect(await marks('q=shel*+-door+site:example.org')).toEqual(['#shelves']);
  expect(await marks(`q=${'a+'.repeat(5000)}`)).toEqual([]);
});
