import { anchorsOnly } from './anchors-only.js';
import { coverage } from './coverage.js';
import { definition } from './definition.js';
import { density } from './density.js';
import { feedback } from './feedback.js';
import { headings } from './headings.js';
import { length } from './length.js';
import { linkText } from './link-text.js';
import { meaning } from './meaning.js';
import { neighbours } from './neighbours.js';
import { passage } from './passage.js';
import { prior } from './prior.js';
import { proximity } from './proximity.js';
import { releaseNotes } from './release-notes.js';
import type { RankingSignal } from './signal.js';
import { stuffing } from './stuffing.js';
import { title } from './title.js';
import { wording } from './wording.js';

/**
 * The second stage applies these signals in order. Those of a page come first, and then those that compare the pages of
 * the window. Any change to a row, or to what it measures, must raise `SCORING_VERSION`.
 */
export const RANKING_SIGNALS = [
  { name: 'passage', weight: 0.5, unit: 'best', ofPage: passage, reason: 'one passage has the words' },
  { name: 'coverage', weight: 0.45, unit: 'best', ofPage: coverage, reason: 'one sentence has much of the query' },
  { name: 'density', weight: 0.3, unit: 'best', ofPage: density, reason: 'much of the page is about the words' },
  { name: 'wording', weight: 0.25, unit: 'best', ofPage: wording, reason: 'it is worded like the query' },
  { name: 'proximity', weight: 0.95, unit: 'best', ofPage: proximity, reason: 'the words stand close together' },
  { name: 'title', weight: 0.5, unit: 'best', ofPage: title, reason: 'the title is much like the query' },
  { name: 'headings', weight: 0.6, unit: 'best', ofPage: headings, reason: 'a heading is much like the query' },
  {
    name: 'definition',
    weight: 0.25,
    unit: 'best',
    ofPage: definition,
    reason: 'a term that it defines is much like the query',
  },
  { name: 'link text', weight: 1, unit: 'best', ofPage: linkText, reason: 'links call it by these words' },
  { name: 'prior', weight: 0.1, unit: 'own', ofPage: prior, reason: 'well-linked pages link to it' },
  { name: 'length', weight: -0.1, unit: 'own', ofPage: length, reason: 'it is very long' },
  {
    name: 'hearsay',
    weight: -0.5,
    unit: 'own',
    ofPage: anchorsOnly,
    reason: 'only links to it have some of the words',
  },
  { name: 'release notes', weight: -0.25, unit: 'own', ofPage: releaseNotes, reason: 'it is about one version' },
  { name: 'stuffing', weight: -0.8, unit: 'own', ofPage: stuffing, reason: 'it repeats the words unnaturally' },
  { name: 'feedback', weight: 1.5, unit: 'best', ofWindow: feedback, reason: 'it is like the other best results' },
  { name: 'neighbours', weight: 0.5, unit: 'one', ofWindow: neighbours, reason: 'pages like it scored differently' },
  {
    name: 'meaning',
    weight: 2.5,
    unit: 'one',
    last: true,
    ofPage: meaning,
    reason: 'it is close to the query in meaning',
  },
] as const satisfies readonly RankingSignal[];
