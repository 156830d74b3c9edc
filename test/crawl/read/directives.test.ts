import { expect, test } from 'vitest';
import { directivesOf } from '../../../crawl/read/directives.js';
import { parseRobots } from '../../../crawl/read/robots.js';
import { pageOf } from './served.js';

test.each([
  '2031-06-25T15:00:00Z',
  'Wed, 25 Jun 2031 15:00:00 GMT',
  'Wednesday, 25-Jun-31 15:00:00 GMT',
  '25 Jun 2031 07:00:00 PST',
  'June 25, 2031 15:00:00',
])('unavailable_after is read from %s', (date) => {
  const expected = { unavailableAfter: Date.UTC(2031, 5, 25, 15), noarchive: true };
  expect(directivesOf(`rookery: unavailable_after: ${date}, noarchive`, [])).toMatchObject(expected);
  expect(
    directivesOf(undefined, [`noarchive, Unavailable_After:${date}`, 'unavailable_after: 2040-01-01']),
  ).toMatchObject(expected);
  expect(
    directivesOf(`otherbot: unavailable_after: ${date}`, ['unavailable_after: soon']).unavailableAfter,
  ).toBeUndefined();
});

test.each([
  ['max-snippet:40', 'max-snippet: 90', { maxSnippet: 40, nosnippet: false }],
  ['otherbot: max-snippet:5', 'max-snippet:-1', { maxSnippet: undefined, nosnippet: false }],
  ['max-snippet:00', 'max-snippet:20', { maxSnippet: undefined, nosnippet: true }],
])('of %s and %s, the strictest limit holds', async (header, tag, expected) => {
  const markup = `<meta name=robots content="${tag}"><p>quince`;
  const { maxSnippet, nosnippet } = await pageOf(markup, { headers: { 'x-robots-tag': header } });
  expect({ maxSnippet, nosnippet }).toEqual(expected);
});

test('noimageindex leaves the images out, and keeps the text', async () => {
  const markup = '<p>quince <img src=/q.jpg alt="A quince">';
  expect((await pageOf(markup)).images).toHaveLength(1);
  expect(await pageOf(`<meta name=robots content=noimageindex>${markup}`)).toMatchObject({
    images: [],
    text: 'quince',
  });
  expect((await pageOf(markup, { headers: { 'x-robots-tag': 'noimageindex' } })).images).toEqual([]);
});

test.each([
  ['User-agent: *\nCrawl-delay: 1\n\nUser-agent: slowbot\nCrawl-delay: 600', 1000],
  ['User-agent: slowbot\nCrawl-delay: 600\nUser-agent: *\nCrawl-delay: 2\nDisallow: /x', 2000],
  ['User-agent: rookery\nCrawl-delay: 3\nUser-agent: *\nCrawl-delay: 600', 3000],
  ['User-agent: *\nUser-agent: slowbot\nDisallow: /x\nCrawl-delay: 4', 4000],
  ['User-agent: *\nDisallow: /x\nUser-agent: slowbot\nCrawl-delay: 600', undefined],
])('a Crawl-delay is for the agents just above it: %j', (text, delayMs) => {
  expect(parseRobots(Buffer.from(text), 'rookery').delayMs).toBe(delayMs);
});
