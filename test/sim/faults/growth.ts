import { deepStrictEqual } from 'node:assert';
import { pageId } from '../../../index/mod.js';
import type { World } from '../../../node/runtime/world.js';
import {
  COMPARE,
  GET_ENTRIES,
  LIST_VERSIONS,
  Part,
  PUSH_ENTRIES,
  READ_FEED,
  SPLIT_RANGES,
  type SwarmShape,
} from '../../../protocol/mod.js';
import { page, publish, randomWords, ranking } from '../../support/corpus.js';
import { SimSwarm } from '../swarm.js';

const NODES = 8;
const SEARCH_EVERY_MS = 1000;

export interface Growth {
  pages: number;
  words: number;
  shape: Partial<SwarmShape>;
  /** Between one node's start and the next's, or `settled` to let each have its share first. */
  gap: number | 'settled';
}

/** Grows a lone node to eight while searching, and counts bytes. Throws if a full answer differs from the lone one's. */
export async function grow({ pages: count, words, shape, gap }: Growth) {
  const bytes = new Map<number, number>();
  const metered = (world: World): World => {
    const { transport } = world;
    const request: typeof transport.request = async (peer, sent, signal) => {
      const received = await transport.request(peer, sent, signal);
      bytes.set(sent[0], (bytes.get(sent[0]) ?? 0) + sent.length + received.length);
      return received;
    };
    return { ...world, transport: { ...transport, request } };
  };
  const swarm = await SimSwarm.of(1, { settings: { shape }, world: metered });
  const { random, nodes } = swarm;
  const rareWord = () => `w${Math.floor(50_000 ** random()).toString(36)}`;
  const text = () => `${randomWords(random, 10)} ${Array.from({ length: words - 10 }, rareWord).join(' ')}`;
  const pages = Array.from({ length: count }, (_, i) => page(`http://host${i % 100}.test/p${i}`, text()));
  await swarm.run(publish(nodes[0], pages));
  await swarm.settle();
  const records = pages.map(({ url }) => {
    const id = pageId(url);
    return { id, size: nodes[0].shared.pages.bytes(id, Part.record)!.length, had: new Set([nodes[0]]) };
  });
  const request = { query: 'raven nest' };
  const expected = await swarm.run(ranking(nodes[0], request));

  const searches: Promise<typeof expected>[] = [];
  let cancel = () => {};
  const keepSearching = () => {
    searches.push(ranking(nodes[searches.length % nodes.length], request));
    cancel = swarm.clock.after(SEARCH_EVERY_MS, keepSearching);
  };
  keepSearching();
  let least = 0;
  while (nodes.length < NODES) {
    await swarm.add();
    if (gap !== 'settled' && nodes.length < NODES) {
      await swarm.clock.advance(gap);
      continue;
    }
    // What must move is each copy that a settled swarm has on a node that had none before.
    while (nodes.some((member) => member.repair.busy || member.terms?.follower.busy)) await swarm.clock.advance(500);
    for (const { id, size, had } of records) {
      const holders = nodes.filter((member) => member.shared.pages.version(id, Part.record));
      deepStrictEqual(holders.length, Math.min(3, nodes.length));
      least += size * holders.filter((node) => !had.has(node)).length;
      for (const node of holders) had.add(node);
    }
  }
  cancel();
  const answers = await swarm.run(Promise.all(searches));
  const full = answers.filter(({ coverage }) => coverage.answered === coverage.of);
  for (const answer of full) deepStrictEqual(answer, expected);
  const sum = (...methods: { id: number }[]) => methods.reduce((total, { id }) => total + (bytes.get(id) ?? 0), 0);
  const moved = sum(COMPARE, SPLIT_RANGES, LIST_VERSIONS, GET_ENTRIES, PUSH_ENTRIES);
  return { least, moved, postings: sum(READ_FEED), exact: full.length, partial: answers.length - full.length };
}
