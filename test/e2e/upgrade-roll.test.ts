import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../node/http/client.js';
import { until } from '../crawl/crawler/harness.js';
import { COMMAND, rookery } from '../support/cli.js';
import { scratch } from './harness.js';
import { type Answer, get, importPages, isPartial, type NodeStatus, ranking, waitUntil } from './upgrade-api.js';
import { holdIndexing, runningAs } from './upgrade-builds.js';
import { raisedForFile, startNodes } from './upgrade-fixtures.js';
import { BATCH_QUERIES, batchesOf } from './upgrade-pages.js';
import { rollingUpgrade } from './upgrade-roll.js';

const RAISED = raisedForFile('ANALYSER_VERSION');

test.each(['ifl', 'ifg'] as const)(
  'an %s swarm takes a new analyser one member at a time',
  { timeout: 900_000 },
  async (layout) => {
    const roll = { from: COMMAND, to: RAISED, versionsDiffer: true, layout, initialBatches: 10, folder: scratch() };
    const { counts, violations } = await rollingUpgrade(roll);
    expect(violations).toEqual([]);
    // A member that is alone with its analyser holds two thirds of the partitions, so some answers must be partial.
    expect(counts.partial).toBeGreaterThan(0);
    expect(counts['same scores']).toBeGreaterThan(0);
  },
);

test('a node serves while it builds its index again, and says how far it has got', async () => {
  const pages = batchesOf(100);
  const [[old], [fresh]] = await Promise.all([startNodes(COMMAND, [scratch()]), startNodes(RAISED, [scratch()])]);
  await Promise.all([old, fresh].map((node) => importPages(node, pages).then(() => waitUntil(node, 'settled'))));
  await old.stop();
  const query = { q: BATCH_QUERIES[0] };
  const exact = ranking(await get(fresh, '/search', query));

  const release = holdIndexing(RAISED);
  const [node] = await startNodes(RAISED, [old.data]);
  const progress: number[] = [];
  for (;;) {
    const answer = await get<Answer>(node, '/search', query);
    if (!isPartial(answer)) expect(ranking(answer)).toEqual(exact);
    const reindexing = (await get<NodeStatus>(node, '/status')).upgrade?.reindexing;
    release();
    if (reindexing === undefined) break;
    expect(reindexing.done).toBeLessThanOrEqual(reindexing.total);
    progress.push(reindexing.done);
  }
  expect(progress.length).toBeGreaterThan(0);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  await waitUntil(node, 'settled');
  const answer = await get<Answer>(node, '/search', query);
  expect([isPartial(answer), ranking(answer)]).toEqual([false, exact]);
});

test('a command that builds the index again for itself can be found and stopped, and hides the private count', async () => {
  const [old] = await startNodes(COMMAND, [scratch()]);
  const pages = batchesOf(100);
  await importPages(old, [...pages, { url: 'https://example.org/diary', text: 'wrens', private: true }]);
  await old.stop();
  const release = holdIndexing(RAISED);
  onTestFinished(release);
  const searching = rookery(['search', '--data', old.data, 'wrens'], runningAs(RAISED));
  await until(() => existsSync(join(old.data, 'node.json')));
  const { http, token } = JSON.parse(readFileSync(join(old.data, 'node.json'), 'utf8'));
  const asAnyone = async (path: string) => JSON.parse(await (await fetch(http + path)).text());
  const [status, answer, yacy] = await Promise.all(
    ['/api/v1/status', '/api/v1/search?q=wrens', '/yacysearch.json?query=wrens'].map(asAnyone),
  );
  expect([status.upgrade.reindexing.total, answer.reindexing.total]).toEqual([pages.length, pages.length]);
  expect(yacy.channels[0].description).toBe('Partial results for wrens');
  await new Client(http, token).post('/stop');
  release();
  expect((await searching).stderr).toMatch(/building the index again[^]*was stopped; run this again/);
  expect((await rookery(['search', '--data', old.data, 'wrens'], runningAs(RAISED))).stdout).toContain('/diary');
});
