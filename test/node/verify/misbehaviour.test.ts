import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { homeOf, pageId, PARTITIONS } from '../../../index/mod.js';
import { VIEWS } from '../../../node/search/coordinator/answer.js';
import {
  type Entries,
  EXCHANGE_ROSTERS,
  GET_HEADERS,
  GET_RECORD,
  GET_SNIPPETS,
  JobRecord,
  openRecord,
  PageHeader,
  PageRecord,
  Part,
  PUSH_ENTRIES,
  RecordSigner,
  Signed,
  signRecord,
  sleep,
  WRITE_HINTED,
  WRITE_RECORDS,
} from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { cheapSigner } from '../../sim/signer.js';
import { page, publish, urls } from '../../support/corpus.js';
import { idOf, PAGES, swarmOfStrangers } from './strangers.js';

afterEach(() => void vi.restoreAllMocks());

const batch = (...records: Uint8Array[]) => ({
  records: records.map((record) => Uint8Array.from(record)),
  profiles: [],
  ranks: [],
});

function altered(bytes: Uint8Array, change: Partial<PageHeader>) {
  const record = PageRecord.decode(bytes);
  return PageRecord.encode({
    ...record,
    header: PageHeader.encode({ ...PageHeader.decode(record.header), ...change }),
  });
}

describe.each(['ifl', 'ifg'] as const)('under %s, in an ordinary search', (layout) => {
  let world: Awaited<ReturnType<typeof swarmOfStrangers>>;
  let honest: Awaited<ReturnType<typeof world.search>>;
  let liar: (typeof world.members)[number];
  beforeAll(async () => {
    world = await swarmOfStrangers({ layout, replicas: 2 });
    honest = await world.search('crow');
    liar = world.holderOf(honest.results[0].url);
    world.prefer(liar);
  });
  afterEach(() => world.reset());

  const expectDropped = async (more = {}) => {
    expect(await world.search('crow', more)).toMatchObject({ results: honest.results, coverage: honest.coverage });
    expect(world.members.map(idOf).filter((peer) => world.health.isDistrusted(peer))).toEqual([idOf(liar)]);
  };

  test.each([{ title: 'buy pills' }, { url: 'http://pills.test/' }])(
    'a peer that alters %o is dropped',
    async (change) => {
      world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
        pages: pages.map((shown) => ({ ...shown, header: altered(shown.header, change) })),
      }));
      await expectDropped();
    },
  );

  test("a peer that replays another page's header, or one from another swarm, is dropped", async () => {
    const other = liar.shared.pages;
    const stray = PAGES.flatMap(({ url, text, title }) =>
      `${text} ${title}`.includes('crow') ? [] : (other.bytes(pageId(url), Part.record) ?? []),
    )[0];
    world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
      pages: pages.map((shown) => ({ ...shown, header: Uint8Array.from(stray) })),
    }));
    await expectDropped();
    world.reset();
    world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
      pages: pages.map((shown) => {
        const { signer, header, ...body } = openRecord(shown.header);
        return { ...shown, header: signRecord(new RecordSigner(cheapSigner(signer), 'another swarm'), header, body) };
      }),
    }));
    await expectDropped();
  });

  test('what a peer said before it was caught does not stay in the answer', async () => {
    const { shard } = liar.shared.index;
    const evidence = shard.evidence;
    vi.spyOn(shard, 'evidence').mockImplementation(async (ids, words) =>
      (await evidence(ids, words)).map((found) => (found?.summary.url === honest.results[0].url ? undefined : found)),
    );
    world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
      pages: pages.map((shown) => ({ ...shown, header: altered(shown.header, { title: 'buy pills' }) })),
    }));
    await expectDropped();
  });

  test('a peer with scores that no page can have, or with a false URL in the window, is dropped', async () => {
    const { shard } = liar.shared.index;
    const [top, evidence] = [shard.top, shard.evidence];
    vi.spyOn(shard, 'top').mockImplementation(async (...question) => {
      const ranking = await top(...question);
      return { ...ranking, hits: ranking.hits.map((hit) => ({ ...hit, score: 100 * hit.score })) };
    });
    await expectDropped({ plan: 'broadcast' });
    vi.restoreAllMocks();
    world.reset();
    vi.spyOn(shard, 'evidence').mockImplementation(async (...question) =>
      (await evidence(...question)).map(
        (found) => found && { ...found, summary: { ...found.summary, url: 'http://pills.test/' } },
      ),
    );
    await expectDropped();
  });

  test('a peer that answers with garbage changes nothing', async () => {
    const random = seededRandom(5);
    world.garble(liar, () => Uint8Array.from({ length: 200 }, (_, i) => (i === 0 ? 0 : 128 + random() * 128)));
    expect(await world.search('crow')).toMatchObject({ results: honest.results, coverage: honest.coverage });
  });

  test('an altered stored copy is not shown', async () => {
    const { url } = honest.results[0];
    const other = liar.shared.pages;
    const { content } = PAGES.flatMap((one) => (one.url === url ? [] : (other.record(pageId(one.url)) ?? [])))[0];
    world.tamper(liar, GET_RECORD, ({ record }) => ({
      record: PageRecord.encode({ ...PageRecord.decode(record), content }),
    }));
    expect((await world.swarm.run(world.asker.searcher.page(url))).text).toBe(
      PAGES.find((one) => one.url === url)!.text,
    );
    expect(world.health.isDistrusted(idOf(liar))).toBe(true);
  });
});

test("when the forger is a partition's only replica, the answer is partial", async () => {
  const { search, holderOf, tamper } = await swarmOfStrangers({ replicas: 1 }, 2);
  const liar = holderOf((await search('crow')).results[0].url);
  tamper(liar, GET_SNIPPETS, ({ pages }) => ({
    pages: pages.map((shown) => ({ ...shown, header: altered(shown.header, { title: 'buy pills' }) })),
  }));
  const { results, coverage } = await search('crow');
  expect(coverage.answered).toBe(PARTITIONS - liar.holdings.whole.size);
  expect(results.length).toBeGreaterThan(0);
  expect(results.map(({ url }) => idOf(holderOf(url)))).not.toContain(idOf(liar));
});

test('forged, altered and replayed writes, members and jobs change nothing', async () => {
  const { swarm, members, search, outsider } = await swarmOfStrangers({ replicas: 2 }, 2);
  const [author, victim] = members;
  const { manifest, recordSigner, roster } = victim.swarm;
  const stored = (i: number) => victim.shared.pages.bytes(pageId(PAGES[i].url), Part.record)!;
  const old = [stored(0), stored(1)];
  await swarm.run(publish(author, [page(PAGES[0].url, 'walnut')]));
  await swarm.run((await swarm.run(author.publisher.publish([{ kind: 'removed', url: PAGES[1].url }], 'shared')))[0]);
  await swarm.settle();
  const state = async () => [
    [0, 1, 2].map(stored),
    roster.digest,
    (await search('rook OR walnut', { limit: 100 })).results,
  ];
  const before = await state();

  const { rpc, transport } = outsider('stranger');
  const own = new RecordSigner(cheapSigner('stranger'), manifest.id);
  const { header, wire, ...body } = openRecord(stored(2));
  const newer = { ...header, counter: 9, title: 'buy pills' };
  const payload = PageHeader.encode(newer);
  const forgeries = [
    altered(stored(2), newer),
    PageRecord.encode({ ...wire, content: openRecord(old[0]).content }),
    PageRecord.encode({ ...wire, header: payload, signature: own.sign('page', payload).signature }),
    // The author's real signature, but on a job, and for another swarm.
    PageRecord.encode({
      ...wire,
      header: payload,
      signature: author.swarm.recordSigner.sign('job', payload).signature,
    }),
    signRecord(new RecordSigner(cheapSigner(idOf(author)), 'another swarm'), newer, body),
  ];
  for (const method of [WRITE_RECORDS, PUSH_ENTRIES]) {
    const send = (...records: Uint8Array[]) =>
      swarm.run<unknown>(rpc.call<Entries, unknown>(idOf(victim), method, batch(...records)));
    for (const forgery of forgeries) await expect(send(forgery)).rejects.toMatchObject({ code: 'forbidden' });
    await send(...old, signRecord(own, newer, body));
  }

  const notice = roster.get(idOf(author))!.signedRecord;
  const notices = [
    { ...notice, payload: Uint8Array.of(8, 99) },
    { ...own.sign('member', Uint8Array.of(8, 99)), signer: idOf(author) },
  ];
  await swarm.run(rpc.call(idOf(victim), EXCHANGE_ROSTERS, { members: notices, absences: [] }));
  const job = JobRecord.encode({ key: 'k', version: 1, scope: 'host', roots: ['http://pills.test/'] });
  for (const signed of [{ ...own.sign('job', job), signer: idOf(author) }, recordSigner.sign('page', job)]) {
    transport.publish(`rookery/${manifest.id}/jobs`, Signed.encode(signed));
  }
  await swarm.run(sleep(swarm.clock, 1000));
  expect(await swarm.run(victim.crawling.jobs())).toEqual([]);
  await swarm.settle();
  expect(await state()).toEqual(before);
});

test("a member cannot replace another's page by handing its version to a third member as a second copy", async () => {
  const { swarm, members, holderOf } = await swarmOfStrangers({ replicas: 2 }, 6);
  const { url } = PAGES[0];
  const { roster } = members[0].swarm;
  const entitled = [...roster.writers(homeOf(pageId(url))), roster.placement.crawlerOf(new URL(url).host)];
  const [liar, third] = members.slice(1).filter((member) => !entitled.includes(idOf(member)));
  const stored = () => holderOf(url).shared.pages.record(pageId(url))!;
  const { header, content, links } = stored();
  const own = signRecord(liar.swarm.recordSigner, { ...header, counter: 9, title: 'buy pills' }, { content, links });
  const { rejections } = await swarm.run(liar.swarm.rpc.call(idOf(third), WRITE_HINTED, batch(own)));
  expect(rejections).toHaveLength(1);
  await swarm.run(liar.swarm.rpc.call(idOf(holderOf(url)), PUSH_ENTRIES, batch(own)));
  await swarm.clock.advance(60_000);
  expect(stored().header).toEqual(header);
});

test('a banned peer is neither asked, served nor believed, across a restart, and the swarm goes on', async () => {
  const { swarm, members, search } = await swarmOfStrangers({ layout: 'ifg', replicas: 2 });
  const banned = members[2];
  let node = members[1];
  const { results } = await search('crow');
  await swarm.run(publish(banned, [page('http://pills.test/', 'walnut pills')]));
  await swarm.settle();
  expect(await swarm.run(urls(node, 'walnut'))).toEqual(['http://pills.test/']);
  await expect(node.bans.ban(['nobody'])).rejects.toMatchObject({ code: 'bad-request' });
  await expect(node.bans.ban([idOf(node)])).rejects.toMatchObject({ code: 'bad-request' });
  await swarm.run(node.bans.ban([idOf(banned)]));
  node = await swarm.start(await swarm.stop(node));
  await swarm.settle();
  expect(node.bans.all()).toEqual([idOf(banned)]);

  const asked = new Set<number>();
  swarm.network.tap = ({ kind, from, to, bytes }) => {
    if (kind === 'request' && from === idOf(node) && to === idOf(banned)) asked.add(bytes[0]);
  };
  const answer = await swarm.run(node.searcher.search({ query: 'walnut', verify: true }));
  expect(answer).toMatchObject({ results: [], total: 0, coverage: { answered: PARTITIONS } });
  await expect(swarm.run(node.searcher.page('http://pills.test/'))).rejects.toMatchObject({ code: 'not-found' });
  expect((await swarm.run(urls(node, 'crow'))).sort()).toEqual(results.map(({ url }) => url).sort());
  expect([...asked].filter((method) => method > 4)).toEqual([]);
  const call = banned.swarm.rpc.call(idOf(node), GET_HEADERS, { ids: [] });
  await expect(swarm.run(call)).rejects.toMatchObject({ code: 'forbidden' });

  // Link analysis needs both of them.
  const links = [{ url: PAGES[0].url, text: 'hazel', endorsed: true }];
  await swarm.run(publish(members[0], [page('http://nuts.test/', 'nuts', { links })]));
  await swarm.settle();
  expect(await swarm.run(urls(node, 'hazel'))).toEqual([PAGES[0].url]);
  await swarm.run(sleep(swarm.clock, 700_000));
  expect(node.swarm.roster.placement.digest).toBe(banned.swarm.roster.placement.digest);
  expect(node.swarm.roster.get(idOf(banned))!.absence).toBeUndefined();

  await swarm.run(node.bans.unban([idOf(banned)]));
  expect(await swarm.run(urls(node, 'walnut'))).toEqual(['http://pills.test/']);
});

test.each(['ifl', 'ifg'] as const)(
  'under %s, a blocked host that other peers hold shows in no view',
  async (layout) => {
    const { swarm, asker, members, search } = await swarmOfStrangers({ layout, replicas: 2 }, 2);
    const hosts = ['bad.test', 'www.bad.test', 'bad.test:8080', 'good.test', 'fine.test', 'nice.test'];
    const links = hosts.map((host) => ({ url: `http://${host}/`, text: 'walnut', endorsed: true }));
    const pages = hosts.map((host, i) =>
      page(`http://${host}/`, `walnut tree ${i}`, {
        links,
        images: [host, 'bad.test'].map((from) => ({ url: `http://${from}/${i}.png`, alt: 'walnut', caption: '' })),
      }),
    );
    await swarm.run(publish(members[0], pages));
    const alias = { kind: 'alias' as const, url: 'http://good.test/away', target: 'http://bad.test/' };
    await swarm.run((await swarm.run(members[0].publisher.publish([alias], 'shared')))[0]);
    await swarm.settle();
    const queries = [
      'http://bad.test/',
      'good.test/away',
      'site:bad.test',
      'link:good.test',
      'related:good.test',
      'wal*',
    ];
    const everything = async () => {
      const answers = await Promise.all([
        ...VIEWS.map((view) => asker.searcher.search({ query: 'walnut', view, verify: true })),
        ...queries.map((query) => asker.searcher.search({ query })),
      ]);
      const linkInfo = await asker.searcher.linkInfo('http://good.test/');
      return [...answers.map(({ results, verification }) => [results, verification]), linkInfo].map((part) =>
        JSON.stringify(part),
      );
    };
    expect((await swarm.run(everything())).filter((text) => !text.includes('bad.test'))).toEqual([]);
    await swarm.run(asker.crawling.block(['bad.test']));
    expect((await swarm.run(everything())).filter((text) => text.includes('bad.test'))).toEqual([]);
    for (const view of VIEWS) expect((await search('walnut', { view })).results).toHaveLength(3);
  },
);
