import { beforeAll, describe, expect, test } from 'vitest';
import type { QueryReading, SearchRequest } from '../../../node/search/coordinator/answer.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish } from '../../support/corpus.js';

const TEXTS = {
  compiler: 'Run cc -Wall to see the warnings.',
  mason: 'The cc of the letter hangs on the wall.',
  commit: 'vcs commit -m gives the message.',
  metres: 'vcs commit sizes in m and km.',
  sync: 'The sync tool takes -a, -n, -p and -z. It is an old nap.',
  cat: 'The jaguar hunts at night.',
  dealer: 'The jaguar is a fast car.',
  lisp: 'The option -car takes the head of a list.',
  diary: 'Ann wrote to say hello.',
  roles: 'If the server says that a role does not exist, create the role.',
};

describe.each([
  ['a lone node', 1, {}],
  ['an IFG swarm', 3, { layout: 'ifg', replicas: 1 }],
] as const)('%s', (_, size, shape) => {
  let swarm: SimSwarm;
  const search = async (query: string, more: Partial<SearchRequest> = {}) => {
    const answers: (QueryReading & { found: (string | undefined)[] })[] = [];
    for (const node of swarm.nodes) {
      const { results, excluded, flags, unquoted } = await swarm.run(node.searcher.search({ query, ...more }));
      answers.push({ found: results.map(({ url }) => /\/\/(\w+)/.exec(url)?.[1]), excluded, flags, unquoted });
    }
    if (!more.private) expect(answers).toEqual(answers.map(() => answers[0]));
    return answers.at(-1)!;
  };

  beforeAll(async () => {
    swarm = await SimSwarm.of(size, { settings: { shape } });
    const pages = Object.entries(TEXTS).map(([name, text]) => page(`http://${name}.test/p`, text));
    await swarm.run(publish(swarm.nodes[0], pages));
    await swarm.run(
      publish(swarm.nodes.at(-1)!, [page('http://notes.test/p', 'jaguar -fast is my script')], 'private'),
    );
    await swarm.settle();
  });

  test('a minus word of one letter is a flag', async () => {
    expect(await search('vcs commit -m')).toEqual({ found: ['commit', 'metres'] });
    expect(await search('vcs commit -m "mend the roof"')).toEqual({ found: ['commit', 'metres'], unquoted: true });
    expect((await search('vcs commit -m', { match: 'all' })).found).toEqual(['commit']);
  });

  test('a longer one is a flag where pages with the other words write it so, and quotes still exclude it', async () => {
    const flags = [{ text: '-Wall', instead: 'cc -"Wall"' }];
    expect(await search('cc -Wall', { verify: true })).toEqual({ found: ['compiler', 'mason'], flags });
    expect((await search('how do I run cc /srv/jaguar.c -Wall')).found[0]).toBe('compiler');
    expect((await search(flags[0].instead)).found).toEqual([]);
  });

  test('a row of one-letter flags finds them, though no page writes the row', async () => {
    expect(await search('vcs -mm')).toMatchObject({ found: ['commit', 'metres'], flags: [{ text: '-mm' }] });
  });

  test('a row with a vowel is flags if a page gives them to the command, and nobody would exclude the word', async () => {
    for (const text of ['-an', '-azp']) {
      const { found, flags } = await search(`sync ${text} "mend the roof"`);
      expect([found[0], flags?.[0].text]).toEqual(['sync', text]);
    }
    expect(await search('sync -nap')).toMatchObject({ found: [], excluded: [{ text: 'nap' }] });
    expect((await search('jaguar -zap')).excluded).toMatchObject([{ text: 'zap' }]);
  });

  test('any other excludes, and the answer says how to search for it', async () => {
    expect(await search('jaguar -car')).toEqual({ found: ['cat'], excluded: [{ text: 'car', instead: 'jaguar car' }] });
  });

  test("a private page's flag finds that page, and changes nothing that peers are asked", async () => {
    const { found, excluded } = await search('jaguar -fast', { private: true });
    expect([found, excluded?.length]).toEqual([['notes', 'cat'], 1]);
  });

  test('the quotes of a message hold its own values, and those of a typed query a phrase', async () => {
    for (const query of ['FATAL: role "ann" does not exist', 'role "ann" does not exist']) {
      expect(await search(query)).toEqual({ found: ['roles'], unquoted: true });
      expect(await search(query, { match: 'all' })).toEqual({ found: [] });
    }
    for (const query of ['role "ann" exists', 'FATAL: role +"ann" does not exist', 'why is "ann" not a role']) {
      expect(await search(query)).toEqual({ found: ['diary'] });
    }
    expect(await search('jaguar "at night" not a role')).toEqual({ found: ['cat'] });
  });
});
