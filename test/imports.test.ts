import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = new URL('../', import.meta.url);
const MAY_IMPORT: Record<string, string[]> = {
  crawl: [],
  index: [],
  protocol: ['index'],
  node: ['crawl', 'index', 'protocol'],
  cli: ['node'],
};

/**
 * Every folder of the source, lowest first. A file imports only from its own folder and from those on earlier lines, so
 * no cycle can join two folders. `.` stands for the files that lie in the top folder itself.
 */
const LAYERS: Record<string, string> = {
  crawl: `
    url
    read
    topic forms
    fetch
    render
    crawler/model
    crawler/scope
    crawler/state
    crawler/output
    crawler/politeness
    crawler/rendering
    crawler/duplicates
    crawler/topic
    crawler/frontier
    crawler/forms
    crawler/traps
    crawler/refresh
    crawler/download
    crawler/handover
    crawler/scheduling
    crawler/jobs
    crawler
    .`,
  index: `
    model
    encoding
    analysis
    store/postings
    store/segments
    store/search
    store links query
    plans signals vectors
    ranking
    views
    topics
    .`,
  protocol: `
    wire
    model
    records methods shards libp2p
    rpc
    .`,
  node: `
    json-lines inference
    workers
    runtime
    storage
    membership
    pages
    replication
    term-index blocklist vectors
    crawling links folders
    spot-checks
    search/shard-server
    search/coordinator
    search/verify
    search
    clicks sources/engines
    sources
    assembly
    admin/zim
    admin/import admin/backup admin/doctor admin/models admin/moving admin/upgrade
    admin/export admin
    api
    api/routes
    web
    http
    daemon
    .`,
  cli: `
    terminal
    client service
    commands
    demo
    declarations
    .`,
};

const SOURCES = new Map(
  Object.keys(MAY_IMPORT).flatMap((top) =>
    readdirSync(new URL(top, ROOT), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => [`${top}/${name}`, readFileSync(new URL(`${top}/${name}`, ROOT), 'utf8')] as const),
  ),
);

function placeOf(file: string) {
  const [top, ...rest] = posix.dirname(file).split('/');
  const folder = rest.join('/') || '.';
  return { top, folder, layer: (LAYERS[top] ?? '').split('\n').findIndex((line) => line.split(' ').includes(folder)) };
}

/** It sees imports of every kind: values, types, re-exports and `import()`. */
function violations(file: string, source: string): string[] {
  const from = placeOf(file);
  if (from.layer < 0) return [`${file}: its folder is in no layer`];
  return [...source.matchAll(/(?:\bfrom |\bimport\(?\s*)'([^']+)'/g)].flatMap(([, specifier]) => {
    if (!specifier.startsWith('.')) {
      const isLibp2p = /libp2p|multiformats/.test(specifier);
      return isLibp2p && from.top !== 'protocol' ? `${file}: only protocol/ imports ${specifier}` : [];
    }
    const target = posix.join(posix.dirname(file), specifier);
    const to = placeOf(target);
    if (to.top === from.top) {
      const pointsDown = to.folder === from.folder || (to.layer >= 0 && to.layer < from.layer);
      return pointsDown ? [] : `${file}: ${target} is not in a lower layer`;
    }
    if (!MAY_IMPORT[from.top].includes(to.top)) return `${file}: ${from.top}/ may not import ${to.top}/`;
    return target === `${to.top}/mod.js` ? [] : `${file}: ${to.top}/ is entered through its mod.ts`;
  });
}

test('every import points down the layers', () => {
  expect([...SOURCES].flatMap(([file, source]) => violations(file, source))).toEqual([]);
});

test('every layer is a folder of the source', () => {
  const listed = Object.entries(LAYERS).flatMap(([top, text]) => text.match(/\S+/g)!.map((at) => posix.join(top, at)));
  expect(listed.sort()).toEqual([...new Set([...SOURCES.keys()].map((file) => posix.dirname(file)))].sort());
});

test.each([
  ['crawl/a.ts', "import { x } from '../index/mod.js';"],
  ['node/a.ts', "import type { X } from '../index/model/scoring.js';"],
  ['node/pages/a.ts', "await import('libp2p');"],
  ['cli/a.ts', "export * from '../protocol/mod.js';"],
  ['node/pages/a.ts', "import type { Node } from '../assembly/node.js';"],
  ['node/crawling/a.ts', "import { x } from '../links/epoch.js';"],
  ['node/api/a.ts', "type X = typeof import('../mod.js');"],
  ['node/new/a.ts', ''],
])('%s may not say %s', (file, source) => {
  expect(violations(file, source)).toHaveLength(1);
});

test('no type name is declared twice', () => {
  const declaration =
    /^\s*(?:export )?(?:abstract )?(?:interface|type|class|enum) ([A-Z]\w*)(?:<| =| \{| extends| implements)/gm;
  const files = new Map<string, Set<string>>();
  for (const [file, source] of SOURCES) {
    for (const [, name] of source.matchAll(declaration)) files.set(name, (files.get(name) ?? new Set()).add(file));
  }
  expect(files.size).toBeGreaterThan(100);
  expect([...files].filter(([, where]) => where.size > 1)).toEqual([]);
});
