import { expect, test } from 'vitest';
import { EXTRACTOR_VERSION, type Fetcher } from '../../../crawl/mod.js';
import type { NodeSettings } from '../../../node/runtime/settings.js';
import { page, publish } from '../../support/corpus.js';
import { SimSwarm } from '../swarm.js';
import { runLiarTrial } from './liar.js';

const HOUR_MS = 3_600_000;
/** Only the pages of this release's extractor are checked. */
const crawled = (url: string) => page(url, 'walnut', { extractor: EXTRACTOR_VERSION });
/** These trials simulate days, which takes minutes on a busy machine. */
const TIMEOUT_MS = 900_000;

test(
  'a crawler that alters a tenth of its pages is reported on a changing web, also after a restart',
  async () => {
    const { swarm, honest, liar, reported } = await runLiarTrial({ seed: 1, altered: 0.1, daily: 1 / 3, days: 30 });
    expect(reported).toEqual([liar.swarm.self]);
    const again = await swarm.start(await swarm.stop(honest));
    const { suspects, members } = await swarm.run(again.observer.status());
    expect([members, suspects.map(({ peerId }) => peerId)]).toEqual([2, reported]);
    expect(suspects[0].examples.some(({ signed }) => signed.includes('casino'))).toBe(true);
    expect((await swarm.run(again.observer.peers())).flatMap(({ suspected }) => suspected ?? [])).toEqual(suspects);
  },
  TIMEOUT_MS,
);

test(
  'nobody is reported on a web where a third of the pages change daily',
  async () => {
    const { honest, liar, reported } = await runLiarTrial({ seed: 1, altered: 0, daily: 1 / 3, days: 4 });
    expect(reported).toEqual([]);
    expect(honest.spotChecks.checked(liar.swarm.self)).toBeGreaterThan(100);
  },
  TIMEOUT_MS,
);

/** The first member is the signer, and the requests of the second are logged. */
async function watched(settings: Partial<NodeSettings>) {
  const requests: { url: string; trust: string; at: number }[] = [];
  const fetcher = (logged: boolean): Fetcher => ({
    resolve: async (url) => ({ kind: 'address', address: url, shareable: !url.includes('internal') }),
    close: async () => {},
    async fetch({ url, trust }) {
      if (logged) requests.push({ url, trust, at: swarm.clock.now() });
      const robots = 'User-agent: *\nDisallow: /secret\nCrawl-delay: 5';
      const body = Buffer.from(
        url.endsWith('robots.txt') ? robots : `<html><nav>menu</nav><main>${url}</main><p>advert`,
      );
      return { kind: 'response', status: 200, headers: { 'content-type': 'text/html' }, body, private: false };
    },
  });
  const swarm: SimSwarm = new SimSwarm({
    world: (world) => ({ ...world, fetcher: fetcher(world.signer.id.startsWith('node1-')) }),
  });
  const signer = await swarm.add();
  return { swarm, signer, requests, addChecker: () => swarm.add({ spotChecksPerDay: 700, ...settings }) };
}

test('checks obey robots.txt, delays, blocks and the address guard, and count as no work', async () => {
  const { swarm, signer, requests, addChecker } = await watched({});
  const checker = await addChecker();
  const urls = ['a.test/open', 'a.test/secret', 'blocked.test/', 'internal.test/'].map((url) => `http://${url}`);
  await swarm.run(checker.crawling.block(['blocked.test']));
  await swarm.run(
    publish(
      signer,
      urls.map((url) => crawled(url)),
    ),
  );
  await swarm.settle();
  const { changes } = checker.crawling;
  await swarm.clock.advance(2 * HOUR_MS);
  expect(requests.map(({ url }) => url)).toEqual(['http://a.test/robots.txt', urls[0], urls[0]]);
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(5000);
  expect(requests.every(({ trust }) => trust === 'peer')).toBe(true);
  expect([checker.crawling.changes, checker.crawling.status().hostCount]).toEqual([changes, 0]);
});

test.each<Partial<NodeSettings>>([
  { spotChecksPerDay: 0 },
  { crawlFor: 'self' },
  { role: 'client' },
  { peerPagesPerDay: 0 },
  { maxDiskBytes: 0 },
])('a member with %o checks nothing', async (settings) => {
  const { swarm, signer, requests, addChecker } = await watched(settings);
  await addChecker();
  await swarm.run(publish(signer, [crawled('http://a.test/')]));
  await swarm.clock.advance(HOUR_MS);
  expect(requests).toEqual([]);
});

test("pages that were cut by a job's selectors are no lies", async () => {
  const { swarm, signer, addChecker } = await watched({});
  const seeds = Array.from({ length: 20 }, (_, i) => `http://site${i}.test/`);
  await swarm.run(signer.crawling.crawl({ seeds, keep: ['main'] }));
  await swarm.settle();
  const checker = await addChecker();
  await swarm.clock.advance(4 * HOUR_MS);
  expect(checker.spotChecks.checked(signer.swarm.self)).toBe(20);
  expect(checker.spotChecks.suspects()).toEqual([]);
});
