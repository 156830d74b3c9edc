import { RANKING_SIGNALS, type RankingSignal, rerank } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { urls } from '../../support/corpus.js';
import { mean, printTable } from '../figures.js';
import { knownItemsOf } from './known-items.js';
import { questions } from './questions.js';
import type { Evaluation } from './runs.js';
import { windowOf } from './second-stage.js';
import { type LabelledQuery, pageOf, pagesOf, reciprocalRank, withSites } from './sites.js';
import { type Example, fitSoftmax } from './softmax-fit.js';

/** These signals add to the first stage's score in proportion to their weights, so one linear fit chooses them all. */
const FITTED = RANKING_SIGNALS.filter((signal) => signal.unit === 'best' && 'ofPage' in signal);
/** There are several times as many known items as questions, so each counts for less. */
const IMPORTANCE = { questions: 1, 'known items': 0.6 };

interface Sample extends LabelledQuery, Example {
  use: keyof typeof IMPORTANCE;
  node: Node;
}

/** Fits the weights on all sites, and then searches each site under weights that were fitted without it. */
export function benchWeights(evaluation: Evaluation): Promise<void> {
  return withSites('small', evaluation, (small) =>
    withSites('others', evaluation, async (others) => {
      const samples: Sample[] = [];
      for (const [group, node] of [['small', small] as const, ['others', others] as const]) {
        const tuning = questions(group).filter(({ heldOut }) => !heldOut);
        for (const query of tuning) samples.push(await sampleOf(node, query, 'questions'));
        for (const query of knownItemsOf(group, evaluation)) samples.push(await sampleOf(node, query, 'known items'));
      }
      const fitted = tableFittedOn(samples);
      console.log('The weights in use, and those fitted on all sites');
      printTable(
        FITTED.map(({ name, weight }) => ({
          signal: name,
          'in use': weight,
          fitted: fitted.find((signal) => signal.name === name)!.weight,
        })),
      );
      await leaveEachSiteOut(samples);
    }),
  );
}

async function sampleOf(node: Node, query: LabelledQuery, use: Sample['use']): Promise<Sample> {
  const [window, { words }] = await windowOf(node, query.query, 'any');
  const best = Math.max(1, ...window.map(({ score }) => score));
  const scored = rerank(window, { words, signals: FITTED.map((signal) => ({ ...signal, weight: 1 })) });
  const measures = scored.map(({ id, adjustments }) => {
    const added = FITTED.map(({ name }) => adjustments.find((each) => each.name === name)?.score ?? 0);
    return [window.find((page) => page.id === id)!.score, ...added].map((score) => score / best);
  });
  const grades = scored.map(({ evidence }) => Number(pagesOf(query).includes(pageOf(evidence.summary.url))));
  return { ...query, use, node, measures, grades, importance: IMPORTANCE[use] };
}

function tableFittedOn(samples: Sample[]): RankingSignal[] {
  const [ofFirstStage, ...weights] = fitSoftmax(samples);
  const byName = new Map<string, number>(FITTED.map(({ name }, i) => [name, weights[i] / ofFirstStage]));
  return RANKING_SIGNALS.map((signal) => ({ ...signal, weight: byName.get(signal.name) ?? signal.weight }));
}

async function leaveEachSiteOut(samples: Sample[]): Promise<void> {
  const sites = [...new Set(samples.map(({ site }) => site))];
  const ranks = new Map<Sample, number>();
  for (const site of sites) {
    const signals = tableFittedOn(samples.filter((sample) => sample.site !== site));
    for (const sample of samples.filter((each) => each.site === site)) {
      const found = await urls(sample.node, sample.query, { signals, meaning: false, rerank: false });
      ranks.set(sample, reciprocalRank(sample, found));
    }
  }
  const row = (name: string, some: Sample[]) => {
    const cells = Object.keys(IMPORTANCE).map((use) => {
      const figures = some.filter((sample) => sample.use === use).map((sample) => ranks.get(sample)!);
      return [use, figures.length === 0 ? '' : `${mean(figures).toFixed(3)} of ${figures.length}`];
    });
    return { 'site left out': name, ...Object.fromEntries(cells) };
  };
  console.log('MRR@10 of each site under weights that were fitted without it');
  const ofSite = (name: string) => samples.filter(({ site }) => site === name);
  printTable([...sites.map((site) => row(site, ofSite(site))), row('all', samples)]);
}
