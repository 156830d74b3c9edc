import type { Fetcher } from '../../../crawl/mod.js';
import { DEFAULT_SETTINGS } from '../../../node/runtime/settings.js';
import { digestOf } from '../../../protocol/mod.js';
import { SimSwarm } from '../swarm.js';
import { SimWeb } from './web.js';

const HOUR_MS = 3_600_000;
const STEPS_AN_HOUR = 6;

export interface LiarTrial {
  seed: number;
  /** The share of its pages that the last member alters. */
  altered: number;
  /** The share of the web's pages that change in a day. */
  daily: number;
  days: number;
}

/** Two members crawl 600 pages and keep them fresh. The trial ends early when the liar is reported. */
export async function runLiarTrial({ seed, altered, daily, days }: LiarTrial) {
  const swarm: SimSwarm = new SimSwarm({
    seed,
    settings: { spotChecksPerDay: DEFAULT_SETTINGS.spotChecksPerDay },
    world: (world) => ({ ...world, fetcher: world.signer.id.startsWith('node1-') ? lying : web.fetcher }),
  });
  const web = new SimWeb(swarm.clock, swarm.random, 120);
  const lying: Fetcher = {
    ...web.fetcher,
    async fetch(request) {
      const outcome = await web.fetcher.fetch(request);
      if (outcome.kind !== 'response' || digestOf(`${seed} ${request.url}`) % 1000 >= altered * 1000) return outcome;
      return { ...outcome, body: Buffer.from(Buffer.from(outcome.body).toString().replace('<p>', '<p>casino ')) };
    },
  };
  await swarm.grow(2);
  await swarm.settle();
  const [honest, liar] = swarm.nodes;
  // Nobody joins, fails or searches here, and probes, comparisons and ranking would take most of the trial's time.
  const unused = swarm.nodes.flatMap((node) => [node.swarm.membership, node.repair, node.links]);
  await swarm.run(Promise.all(unused.map((part) => part.stop())));
  await swarm.run(honest.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  const reported = new Set<string>();
  let hours = 0;
  for (; hours < days * 24 && !reported.has(liar.swarm.self); hours++) {
    for (let step = 0; step < STEPS_AN_HOUR; step++) {
      web.rewrite(1 - (1 - daily) ** (1 / 24 / STEPS_AN_HOUR));
      await swarm.clock.advance(HOUR_MS / STEPS_AN_HOUR);
    }
    // The liar's own checks go through its lying fetcher, so only the reports of honest members count.
    const judges = altered > 0 ? [honest] : swarm.nodes;
    for (const node of judges) for (const { peerId } of node.spotChecks.suspects()) reported.add(peerId);
  }
  return { swarm, honest, liar, reported: [...reported], days: hours / 24 };
}
