import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import type { Node } from '../../../node/assembly/node.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { SimSwarm } from '../../sim/swarm.js';
import { serveApi } from '../../support/api.js';
import { page, publish } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';

const TEXTS = {
  car: 'a red car',
  car2: 'one more car for sale',
  automobile: 'a red automobile',
  cluster: 'running Kubernetes at home',
  disk: 'a solid state drive',
  scattered: 'drive to a state on solid roads',
  ssd: 'my SSD broke',
  names: 'Chebyshev, Schwarz, Nietzsche, Dijkstra, Euler, Kirchhoff, Poisson, Fourier and Tchaikovsky',
  near: 'the notch of a boiler, and quartz',
};
const PAGES = Object.entries(TEXTS).map(([name, text]) => page(`http://${name}.test/`, text));
const hosts = ({ results }: { results: { url: string }[] }) => results.map(({ url }) => /\/(\w+)\./.exec(url)![1]);

test.each(['ifl', 'ifg'] as const)('synonyms and sounds work alike at every node under %s', async (layout) => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { layout, replicas: 2 } } });
  await swarm.run(publish(swarm.nodes[0], PAGES));
  await swarm.settle();
  const search = (node: Node, query: string, more: Partial<SearchRequest> = {}) =>
    swarm.run(node.searcher.search({ query, ...more }));
  const [first, second] = swarm.nodes;

  const widened = await search(first, '~cars');
  expect(hosts(widened)).toEqual(['car', 'car2', 'automobile']);
  expect(widened.synonyms).toEqual([{ word: 'cars', from: 'wordnet', added: ['automobile'] }]);
  expect(widened.results[2]).toMatchObject({ highlights: [[6, 16]] });
  expect(widened.results[2].lacks).toBeUndefined();
  expect((await search(second, '~cars', { verify: true })).results).toEqual(widened.results);
  expect(hosts(await search(first, 'red +~car -sale', { match: 'all' }))).toEqual(['car', 'automobile']);
  for (const query of ['car', '"~car"', '~car/sale', 'sale~car', 'red -~car']) {
    expect((await search(first, query)).synonyms, query).toBeUndefined();
  }

  await swarm.run(first.searcher.synonyms.set('SSD, solid-state drive\nk8s => kubernetes'));
  expect(hosts(await search(first, 'ssd'))).toEqual(['ssd', 'disk']);
  expect(hosts(await search(first, 'solid state drives', { match: 'all' }))).toContain('ssd');
  expect(await search(first, 'k8s')).toMatchObject({ total: 1, synonyms: [{ from: 'list', added: ['kubernetes'] }] });
  for (const query of ['kubernetes', '+k8s', '"k8s"']) expect((await search(first, query)).synonyms).toBeUndefined();
  expect((await search(second, 'k8s')).total).toBe(0);

  const sounds = {
    Chebishev: 'chebyshev',
    Tchebycheff: 'chebyshev',
    Shwartz: 'schwarz',
    Neetche: 'nietzsche',
    Dykstra: 'dijkstra',
    Kirkoff: 'kirchhoff',
    Pwason: 'poisson',
    Fooryay: 'fourier',
    Chaykovski: 'tchaikovsky',
    Blimpington: undefined,
  };
  for (const [typed, meant] of Object.entries(sounds)) expect((await search(second, typed)).suggestion).toBe(meant);
});

test('a list reads alike as people save it, and one with a fault changes nothing', async () => {
  const node = await startTestNode();
  await publish(node, PAGES);
  await settle(node);
  const { client, url } = await serveApi(node);
  const set = async (file: string | Buffer) => {
    for await (const { rules } of client.upload('/synonyms', Readable.from([Buffer.from(file)]))) return rules;
    return undefined;
  };
  const list = '\ufeff# Ours\r\n\r\nvéhicule , a\\,b => car,\r\nvéhicule => ssd';
  for (const file of [list, Buffer.from(list, 'utf16le'), list.replaceAll('\n', '')]) {
    expect(await set(file)).toBe(2);
    expect((await client.search({ query: 'Vehicule' })).synonyms).toMatchObject([{ added: ['car', 'ssd'] }]);
  }
  const faults = { 'a, b\nx => y => z': /line 2 has more than one/, 'x =>': /lacks words/, 'tv; telly': /commas/ };
  for (const [file, message] of Object.entries(faults)) await expect(set(file)).rejects.toThrow(message);
  await expect(set('a, b\n'.repeat(60_000))).rejects.toMatchObject({ code: 'too-large' });
  expect(await (await fetch(`${url}/?q=vehicule`)).text()).toMatch(/Also searched for[^]*car, ssd/);
  expect((await node.restart()).searcher.synonyms.list?.rules).toBe(2);
});
