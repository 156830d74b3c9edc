import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FIXTURES, MEMBER_HOSTS, oldAddresses } from '../fixtures/contents.js';
import { COMMAND, FREE_PORTS, rookery, rookeryJson } from '../support/cli.js';
import { ANY_PEER_PORT, expectFailure, scratch, site } from './harness.js';
import { type Answer, exportPages, get, importPages, isPartial, post, ranking, waitUntil } from './upgrade-api.js';
import { runningAs } from './upgrade-builds.js';
import {
  answersOf,
  copyFolders,
  expectJobResumes,
  expectUpgraded,
  fixture,
  FIXTURE_ROOT,
  FORMATS,
  freshAnswers,
  portOf,
  raisedForFile,
  servedBy,
  startNodes,
} from './upgrade-fixtures.js';

const BUILDS = {
  'this build': COMMAND,
  'a raised analyser': raisedForFile('ANALYSER_VERSION'),
  'raised scoring': raisedForFile('SCORING_VERSION'),
};
const RAISED = BUILDS['a raised analyser'];

/** Every entry under a folder, with the bytes of each file. */
function entriesOf(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const read = (path: string) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : '');
  return Object.fromEntries(names.map((name) => [name, read(join(folder, name))]));
}

describe.each(FORMATS)('%s', (format) => {
  const backup = join(FIXTURE_ROOT, format, 'lone-ifl.backup');

  test('names no path, and no peer address that the tests would dial', () => {
    for (const [name, bytes] of Object.entries(entriesOf(join(FIXTURE_ROOT, format)))) {
      expect(/rookery-fixture-|node_modules|\/ip4\/(?!127\.0\.77\.)[\d.]+\/tcp/.exec(bytes)?.[0], name).toBeUndefined();
    }
  });

  test('has pages on which the raised analyser gives other answers', async () => {
    const { pages } = fixture(format, 'swarm-ifl');
    const [usual, raised] = [await freshAnswers(COMMAND, pages), await freshAnswers(RAISED, pages)];
    expect(raised.nesting.length).toBeGreaterThan(0);
    expect(raised.nesting.length).toBeLessThan(usual.nesting.length);
  });

  test.each([
    ...FIXTURES.map((name) => [name, 'this build'] as const),
    ...FIXTURES.map((name) => [name, 'a raised analyser'] as const),
    ['swarm-ifg', 'raised scoring'] as const,
  ])('%s opens under %s with everything in it', async (name, build) => {
    const [expected, orchard] = [fixture(format, name), await site({})];
    const nodes = await startNodes(BUILDS[build], copyFolders(expected), servedBy(orchard));
    await expectUpgraded(BUILDS[build], nodes, expected);
    if (nodes.length === 1) await expectJobResumes(nodes[0], orchard, expected);
  });

  test('a search with no node running upgrades the folder, and is exact or says that it is partial', async () => {
    const expected = fixture(format, 'lone-ifl');
    const [data] = copyFolders(expected);
    const args = ['search', '--data', data, ...ANY_PEER_PORT, 'nesting'];
    const answer = await rookeryJson<Answer>(args, runningAs(RAISED, oldAddresses()));
    const { nesting } = await freshAnswers(RAISED, expected.pages, expected.members[0].weights);
    if (!isPartial(answer)) expect(ranking(answer)).toEqual(nesting);
    await expectUpgraded(RAISED, await startNodes(RAISED, [data]), expected);
  });

  test('the backup makes an empty folder the node that it was', async () => {
    const [expected, orchard, data] = [fixture(format, 'lone-ifl'), await site({}), scratch()];
    const restored = await rookeryJson(['restore', '--data', data, backup], runningAs(RAISED, oldAddresses()));
    expect(restored).toMatchObject({ mode: 'node' });
    const nodes = await startNodes(RAISED, [data], servedBy(orchard));
    await expectUpgraded(RAISED, nodes, expected);
    await expectJobResumes(nodes[0], orchard, expected);
  });

  test('the backup brings its pages into a used folder', async () => {
    const own = { url: 'https://example.org/wrens', title: 'Wrens', text: 'Wrens are nesting in the wall.' };
    const saved = fixture(format, 'lone-ifl').pages;
    const pages = [...saved, own].sort((a, b) => (a.url < b.url ? -1 : 1));
    const [node] = await startNodes(RAISED, [scratch()]);
    await importPages(node, [own]);
    const restored = await rookeryJson(['restore', '--data', node.data, backup], runningAs(RAISED));
    expect(restored).toMatchObject({ mode: 'pages', failed: 0 });
    await waitUntil(node, 'settled');
    expect(await get(node, '/status')).toMatchObject({ peerId: node.peerId });
    expect(await exportPages(node)).toMatchObject(pages);
    expect(await answersOf(node)).toEqual(await freshAnswers(RAISED, pages));
    expect(await post(node, '/doctor')).toMatchObject({ findings: [] });
  });

  test('the invitation, with its key, lets a client into the upgraded swarm', async () => {
    const expected = fixture(format, 'swarm-ifl');
    const [giver] = await startNodes(RAISED, copyFolders(expected));
    await waitUntil(giver, 'settled');
    const [data, env] = [scratch(), oldAddresses({ [MEMBER_HOSTS[0]]: portOf(giver.addresses[0]) })];
    await rookeryJson(
      ['join', '--data', data, ...ANY_PEER_PORT, '--client', expected.invitation!],
      runningAs(RAISED, env),
    );
    const [client] = await startNodes(RAISED, [data], env);
    await waitUntil(client, 'settled');
    const shared = expected.pages.filter((page) => page.private !== true);
    expect(await answersOf(client)).toEqual(await freshAnswers(RAISED, shared));
  });

  test('a folder that says it is from a newer release is refused untouched', async () => {
    const [data] = copyFolders(fixture(format, 'lone-ifl'));
    writeFileSync(join(data, 'rookery.json'), '{"format":999}\n');
    const before = entriesOf(data);
    for (const [command, ...args] of [
      ['start', ...FREE_PORTS],
      ['doctor', '--rebuild'],
      ['restore', backup],
    ]) {
      expectFailure(
        await rookery([command, '--data', data, ...args], { env: oldAddresses() }),
        1,
        /newer (release|rookery)/,
      );
      expect(entriesOf(data)).toEqual(before);
    }
  });
});
