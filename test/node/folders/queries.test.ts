import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { expect, test } from 'vitest';
import { explainUrl } from '../../../node/api/explain-url.js';
import { readFileQuery } from '../../../node/folders/file-queries.js';
import { fileUrlOf } from '../../../node/runtime/file-url.js';
import { startTestNode } from '../../support/swarm.js';
import { folderOf, follow, following, found } from './support.js';

test("a query stays on the node whatever punctuation stands around a folder's path, and only if it holds that path", () => {
  const folders = ['/docs/', `${homedir()}/my notes/`].map((path) => fileUrlOf(path));
  const stays = (query: string) => readFileQuery(query, folders, (url) => url) !== undefined;
  const paths = [
    '/docs',
    '"/docs"',
    'in (/docs), a',
    'cwd=/docs:',
    'file:///docs',
    '“~/my notes”',
    '`~/my notes/a.md`',
  ];
  expect(paths.filter((query) => !stays(query))).toEqual([]);
  expect(['site:example.org/docs/ a', 'https://example.org/docs/a', '/docset', 'docs'].filter(stays)).toEqual([]);
});

test('a correction and the other readings of a query keep its paths as they were typed', async () => {
  const { node, folder } = await following({ 'a b/c.txt': 'walnut', 'a b/d.txt': 'walnut cake' });
  const site = `site:"${folder}/a b"`;
  expect(await node.searcher.search({ query: `walnutt -cake ${site}`, private: true })).toMatchObject({
    suggestion: `walnut -cake ${site}`,
    excluded: [{ text: 'cake', instead: `walnutt cake ${site}` }],
  });
});

test('a folder that was added by way of a link is searched and removed by that name, also once it is missing', async () => {
  const folder = folderOf({ 'a.txt': 'walnut', 'x/b.txt': 'walnut' });
  const link = `${folder}-link`;
  let node = await startTestNode();
  for (const target of [folderOf({}), folder]) {
    rmSync(link, { force: true });
    symlinkSync(target, link);
    await follow(node, link);
  }
  renameSync(folder, `${folder}-away`);
  node = await node.restart();
  expect(await found(node, folder, `walnut site:${link}`)).toEqual(['a.txt', 'x/b.txt']);
  expect(await found(node, folder, `walnut site:${link}/x`)).toEqual(['x/b.txt']);
  expect(node.folders.readQuery(`open ${link}/a.txt`)).toBeDefined();
  expect(await explainUrl(node, `${link}/a.txt`)).toMatchObject({ indexed: true });
  expect(await node.folders.remove(link)).toMatchObject({ path: folder, removed: 2 });
});
