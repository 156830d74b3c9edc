import { load } from 'cheerio/slim';
import { expect, test } from 'vitest';
import { servePages } from '../../support/pages.js';
import { startTestNode } from '../../support/swarm.js';

test('the page shows what results lack and what was excluded, with links to the other reading', async () => {
  const { add, call } = await servePages(await startTestNode());
  await add([
    { url: 'https://example.org/cat', text: 'the jaguar hunts' },
    { url: 'https://example.org/car', text: 'the jaguar is a car' },
    { url: 'https://example.org/cc', text: 'run cc -Wall' },
  ]);
  const show = async (q: string) =>
    load((await call(`/?${new URLSearchParams({ q, site: 'example.org' }).toString()}`)).text);
  const linkedQuery = (href = '') => Object.fromEntries(new URL(href, 'http://node.test').searchParams);

  const excluding = await show('jaguar night -car -"<b>old</b>"');
  expect(excluding('.lacks s').text()).toBe('night');
  expect(excluding('.reading bdi').text()).toBe('car"<b>old</b>"');
  expect(linkedQuery(excluding('.reading a').attr('href'))).toEqual({
    q: 'jaguar night car -"<b>old</b>"',
    site: 'example.org',
  });
  expect(linkedQuery((await show('cc -Wall'))('.reading a').attr('href')).q).toBe('cc -"Wall"');
  for (const typed of ['jagaur', 'jagaur?']) {
    expect((await show(typed))('.suggestion').parent().text()).toMatch(/Did you mean\s+jaguar\?\s*$/);
  }
});
