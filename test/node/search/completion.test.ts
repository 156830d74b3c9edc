import { describe, expect, test } from 'vitest';
import { page } from '../../support/corpus.js';
import { swarmWith } from './support.js';

describe('the last word', async () => {
  const { swarm, node, search } = await swarmWith([
    page('http://a.test/1', 'Run cherry-pick on a page. Use json.dumps or json.dump, and json during a page load.'),
    page(
      'http://a.test/2',
      'Call json.dumps, then render_template, std::vector and push --force-with-lease. A cherry page.',
    ),
    page('http://blocked.test/3', 'json.dungeon'),
  ]);

  test.each([
    ['git cherry-p', ['git cherry-pick']],
    ['json.du', ['json.dumps', 'json.dump']],
    ['print(json.dur', []],
    ['STD::ve', ['STD::vector']],
    ['cherry.p', []],
    ['push --for', ['push --force-with-lease']],
    ['render_t', ['render_template']],
  ])('of %s is completed only as pages write it', async (typed, expected) => {
    await swarm.run(node.crawling.block(['blocked.test']));
    expect(await swarm.run(node.searcher.complete(typed))).toEqual(expected);
  });

  test.each([
    ['render_templat', 'render_template'],
    ['push --force-with-laese', 'push --force-with-lease'],
    ['render_template', undefined],
    ['KeyError: render_templat', undefined],
  ])('of %s is corrected to %s', async (typed, expected) => {
    expect((await search(typed)).suggestion).toBe(expected);
  });
});
