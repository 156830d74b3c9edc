import { expect, test } from 'vitest';
import { compareVersions, versionOf } from '../../crawl/mod.js';

const at = (path: string) => versionOf(`http://site.test${path}`);
const HASH = '3f9c2ab41d7e';

test.each([
  [['/docs/3.0/a', '/docs/2.0/a', '/docs/1.10/a', '/docs/1.9/a']],
  [['/api/v10/a', '/api/v2/a', '/api/v1.5/a']],
  [
    [
      '/en/stable/a',
      '/en/latest/a',
      '/en/5.1/a',
      '/en/5.1rc2/a',
      '/en/5.1-beta/a',
      '/en/4.x/a',
      '/en/4.9/a',
      '/en/dev/a',
    ],
  ],
  [['/docs/a', '/docs/16/a', '/docs/9.6/a']],
  [['/2024.10/guide/a.html', '/2024.2/guide/a.html']],
  [['/tool-2.1/a', '/tool-2.0.9/a']],
  [['/a?version=2.0', '/a?version=1.4']],
  [['/r/blob/main/a.c', '/r/blob/v1.0/a.c', `/r/blob/${HASH}/a.c`, '/r/blame/main/a.c', `/r/blame/${HASH}/a.c`]],
  [['/r/src/branch/master/a.c', `/r/src/commit/${HASH}/a.c`]],
  [['/r/tree/a.c', `/r/tree/a.c?id=${HASH}`, '/r/blame/a.c']],
])('%j are versions of one document, in this order', (paths) => {
  expect(new Set(paths.map((path) => at(path).document)).size).toBe(1);
  expect(paths.toReversed().sort((a, b) => compareVersions(at(a), at(b)))).toEqual(paths);
});

test.each([
  '/news/2019/report',
  '/news/2019.05/report',
  '/news/2019.11.30/report',
  '/issues/12/comments',
  '/book/3/intro',
  '/chapter/1.2/intro',
  '/section-1.2/intro',
  '/docs/7',
  '/docs/2020/intro',
  '/releases/1.2.html',
  '/abs/2101.00001/text',
  '/show?id=1.5',
])('%s names no version', (path) => {
  expect(at(path).kind).toBe('plain');
});
