import { expect, test } from 'vitest';
import { importFile } from '../../../node/admin/import/importer.js';
import type { Node } from '../../../node/assembly/node.js';
import type { Store } from '../../../node/runtime/world.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, urls } from '../../support/corpus.js';
import { problems, recordingStore } from './support.js';

const ROUNDS = 12;

/** What each word's search must find, once that was acknowledged. */
type Promised = Map<string, string[]>;

async function work(swarm: SimSwarm, node: Node, promised: Promised) {
  for (let round = 0; round < ROUNDS; round++) {
    const word = `walnut${String.fromCharCode(97 + round)}`;
    const url = `http://host${round % 3}.test/${round}`;
    const links = [{ url: 'http://host0.test/0', text: 'first', endorsed: true }];
    const pages = [page(url, `all about ${word}`, { links })];
    if (round % 3 === 0) await publish(node, pages, round % 2 === 0 ? 'shared' : 'private');
    else {
      const file = async function* () {
        yield Buffer.from(JSON.stringify({ url, text: pages[0].text, private: round % 2 === 1 }));
      };
      await importFile(node, file(), {}, () => {});
    }
    promised.set(word, [url]);
    if (round % 4 === 2) {
      promised.delete(word);
      await node.crawling.remove({ urls: [url] });
      promised.set(word, []);
    }
    // Long enough for the indexes to be flushed.
    if (round % 2 === 1) await new Promise<void>((go) => swarm.clock.after(25_000, go));
  }
}

test.each(['ifl', 'ifg'] as const)(
  'after a power cut at any write, an %s node has all that it acknowledged',
  async (layout) => {
    const random = seededRandom(7);
    const promised: Promised = new Map();
    const cuts: { disk: () => Promise<Store>; promised: Promised }[] = [];
    const recorder = recordingStore(() =>
      cuts.push({ disk: recorder.cut(random() < 0.5 ? 0 : random()), promised: new Map(promised) }),
    );
    let store = recorder.store;
    const swarm = new SimSwarm({ settings: { shape: { layout } }, world: (world) => ({ ...world, store }) });
    const first = await swarm.add();
    await swarm.run(work(swarm, first, promised));
    const id = await swarm.stop(first);
    expect(cuts.at(-1)?.promised.size).toBe(ROUNDS);

    for (const cut of cuts.filter(() => random() < 20 / cuts.length)) {
      store = await cut.disk();
      const node = await swarm.start(id);
      await swarm.settle();
      for (const [word, expected] of cut.promised) {
        expect(await swarm.run(urls(node, word, { private: true })), word).toEqual(expected);
      }
      expect(await swarm.run(problems(node))).toEqual([]);
      await swarm.stop(node);
    }
  },
);
