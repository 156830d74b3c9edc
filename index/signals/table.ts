import { anchorsOnly } from './anchors-only.js';
import { feedback } from './feedback.js';
import { headings } from './headings.js';
import { meaning } from './meaning.js';
import { neighbours } from './neighbours.js';
import { prior } from './prior.js';
import { proximity } from './proximity.js';
import type { RankingSignal } from './signal.js';
import { stuffing } from './stuffing.js';
import { title } from './title.js';

/**
 * The second stage applies these signals in order. Those of a page come first, and then those that compare the pages of
 * the window. Any change to a row, or to what it measures, must raise `SCORING_VERSION`.
 */
export const RANKING_SIGNALS = [
  { name: 'proximity', weight: 0.3, unit: 'best', ofPage: proximity, reason: 'the words stand close together' },
  { name: 'title', weight: 0.25, unit: 'best', ofPage: title, reason: 'the title is much like the query' },
  { name: 'headings', weight: 0.1, unit: 'best', ofPage: headings, reason: 'the words are in its title or headings' },
  { name: 'prior', weight: 0.05, unit: 'best', ofPage: prior, reason: 'its PageRank' },
  {
    name: 'hearsay',
    weight: -0.5,
    unit: 'own',
    ofPage: anchorsOnly,
    reason: 'only links to it have some of the words',
  },
  { name: 'stuffing', weight: -0.8, unit: 'own', ofPage: stuffing, reason: 'it repeats the words unnaturally' },
  { name: 'feedback', weight: 1, unit: 'best', ofWindow: feedback, reason: 'it is like the other best results' },
  { name: 'neighbours', weight: 0.5, unit: 'one', ofWindow: neighbours, reason: 'how similar pages scored' },
  {
    name: 'meaning',
    weight: 4,
    unit: 'one',
    last: true,
    ofPage: meaning,
    reason: 'it is close to the query in meaning',
  },
] as const satisfies readonly RankingSignal[];

export type SignalName = (typeof RANKING_SIGNALS)[number]['name'];
export const SIGNAL_NAMES: readonly SignalName[] = RANKING_SIGNALS.map(({ name }) => name);
