import { expect, test } from 'vitest';
import { COMMAND } from '../support/cli.js';
import { scratch } from './harness.js';
import { type Answer, get, importPages, isPartial, type NodeStatus, ranking, waitUntil } from './upgrade-api.js';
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
  const pages = batchesOf(400);
  const [[old], [fresh]] = await Promise.all([startNodes(COMMAND, [scratch()]), startNodes(RAISED, [scratch()])]);
  await Promise.all([old, fresh].map((node) => importPages(node, pages).then(() => waitUntil(node, 'settled'))));
  await old.stop();
  const query = { q: BATCH_QUERIES[0] };
  const exact = ranking(await get(fresh, '/search', query));

  const [node] = await startNodes(RAISED, [old.data]);
  const progress: number[] = [];
  for (;;) {
    const answer = await get<Answer>(node, '/search', query);
    if (!isPartial(answer)) expect(ranking(answer)).toEqual(exact);
    const reindexing = (await get<NodeStatus>(node, '/status')).upgrade?.reindexing;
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
