import { describe, expect, test } from 'vitest';
import type { Page } from '../../../crawl/mod.js';
import { PARTITIONS } from '../../../index/mod.js';
import type { SwarmShape } from '../../../protocol/mod.js';
import { pageOf } from '../../crawl/read/served.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, ranking, urls } from '../../support/corpus.js';

async function swarmWith(pages: Page[], size = 1, shape: Partial<SwarmShape> = {}): Promise<SimSwarm> {
  const swarm = await SimSwarm.of(size, { settings: { shape: { replicas: 1, ...shape } } });
  expect(await swarm.run(publish(swarm.nodes[0], pages))).toEqual([]);
  await swarm.settle();
  return swarm;
}

test('pages are found as people type, from their markup to the order of results', async () => {
  const bodies = {
    list: '<dl><dt>pear</dt><dd>plum<br>fig</dd></dl><p><b>M</b>ango',
    script: '<p>cedar<script>if (a<b) show("</p>birch")</script>',
    marks: 'hy&shy;phen&#x200b;ated cafe&#x301; na&iuml;ve',
    russian: 'ёлка',
    plus: 'Learn C++.',
    sharp: 'Learn C#.',
    plain: 'Learn C.',
    whole: 'max_open_files',
    apart: 'files open to the max',
    dollar: '$_ENV',
    bare: 'env',
    two: 'host name',
    one: 'hostname',
    chinese: '我们在北京大学读书',
    names: 'Zoë Søren Łódź Straße',
  };
  const names = Object.keys(bodies);
  const pages = await Promise.all(Object.values(bodies).map((body) => pageOf(body)));
  const swarm = await swarmWith(pages.map((one, i) => ({ ...one, url: `http://h${i}.test/p` })));
  const find = async (query: string) =>
    (await swarm.run(urls(swarm.nodes[0], query))).map((url) => names[Number(/\d+/.exec(url)![0])]);

  const inOrder: [string, string[]][] = [
    ['pear,plum,fig,mango,"plum fig"', ['list']],
    ['pearplum,"pear plum",ango,birch', []],
    ['cedar', ['script']],
    ['hyphenated,café,cafe,nai\u0308ve', ['marks']],
    ['ёлка', ['russian']],
    ['c++', ['plus']],
    ['c#', ['sharp']],
    ['c', ['plain']],
    ['max_open_files', ['whole', 'apart']],
    ['$_ENV', ['dollar', 'bare']],
    ['hostname', ['one', 'two']],
    ['host name', ['two', 'one']],
    ['北京,大学,北京大学', ['chinese']],
    ['Zoë,Søren,Łódź,Straße,zoe,soren,lodz,strasse', ['names']],
  ];
  for (const [queries, expected] of inOrder) {
    for (const query of queries.split(',')) expect(await find(query), query).toEqual(expected);
  }
  expect((await find('files')).sort()).toEqual(['apart', 'whole']);
});

describe('a pasted paragraph', () => {
  const random = seededRandom(1);
  const letters = (first: number, span: number, length: number) =>
    String.fromCodePoint(...Array.from({ length }, () => first + Math.floor(random() * span)));
  const words = Array.from({ length: 420 }, () => letters(0x61, 26, 9));
  const [prose, unspaced] = [words.join(' '), letters(0x4e00, 5000, 4096)];
  const pages = [
    page('http://prose.test/p', prose),
    page('http://unspaced.test/p', unspaced),
    ...randomPages(random, 600).map((one, i) => ({ ...one, text: `${one.text} ${words[i % words.length]}` })),
    ...Array.from({ length: 70 }, (_, i) => page(`http://part${i}.test/p`, unspaced.slice(9 * i, 9 * i + 4))),
  ];
  const requests = [
    { query: prose },
    { query: `"${prose}"` },
    { query: words.join(' OR '), offset: 590 },
    { query: unspaced, limit: 60 },
  ];

  test('is answered alike under every plan, as are its words joined by OR to the last page of results', async () => {
    const lone = await swarmWith(pages);
    const expected: Awaited<ReturnType<typeof ranking>>[] = [];
    for (const request of requests) expected.push(await lone.run(ranking(lone.nodes[0], request)));
    expect(expected.map(({ results, coverage }) => [results.length, coverage.answered])).toEqual(
      [10, 1, 10, 60].map((count) => [count, PARTITIONS]),
    );
    expect([0, 1, 3].map((i) => expected[i].results[0].url)).toEqual([pages[0].url, pages[0].url, pages[1].url]);

    for (const [shape, plans] of [
      [{ layout: 'ifg' }, ['threshold', 'fagin']],
      [{ routing: true }, ['routed', 'broadcast']],
    ] as const) {
      const swarm = await swarmWith(pages, 2, shape);
      for (const plan of plans) {
        for (const [i, request] of requests.entries()) {
          expect(await swarm.run(ranking(swarm.nodes[1], { ...request, plan })), `${plan} ${i}`).toEqual(expected[i]);
        }
      }
    }
  });
});
