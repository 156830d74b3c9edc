/** A similarity of this much stands for a cosine of 1. */
export const SIMILARITY_UNIT = 10_000;

/** Says how close a query is to a page's own vector, and to that of its closest passage, in `SIMILARITY_UNIT`s. */
export interface PageSimilarity {
  page: number;
  bestPassage: number;
}

/** A model reads at most `tokens` tokens of the text. */
export interface EmbeddedText {
  text: string;
  tokens: number;
}
