import { compareHits, type Evidence, type Hit } from '../model/mod.js';

/** This many of the first stage's best pages are reranked. The rest follow in the first stage's order. */
export const RERANK_WINDOW = 50;

/** A candidate is a hit of the first stage, with the evidence that reranking needs. */
export interface Candidate extends Hit {
  /** A lower tier comes first at any score: a page that the query names, then the rest. By date, pages with all words lead. */
  tier: number;
  host: string;
  evidence: Evidence;
  /** These are the amounts that were added to the first stage's score, in order. `score` includes them. */
  adjustments: { name: string; score: number }[];
  /** These are the URLs of the page's other forms, which are folded under it. */
  forms?: string[];
}

export function compareCandidates(a: Hit & { tier: number }, b: Hit & { tier: number }): number {
  return a.tier - b.tier || compareHits(a, b);
}

/** Gives a candidate a new score, and records the difference under `name` for the explanation. */
export function adjusted<Item extends Candidate>(candidate: Item, name: string, score: number): Item {
  if (score === candidate.score) return candidate;
  return { ...candidate, score, adjustments: [...candidate.adjustments, { name, score: score - candidate.score }] };
}

/** Each of the operator's own files is a result of its own. None is lowered or hidden for being like another. */
export function isFile({ evidence }: Candidate): boolean {
  return evidence.summary.url.startsWith('file:');
}
