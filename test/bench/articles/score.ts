import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { linesOf } from '../web.js';

export interface Article {
  file: string;
  url: string;
  /** This is the day of publication, as YYYY-MM-DD. */
  date?: string;
  /** The main text must have these passages, and must lack those of `without`. */
  with: string[];
  without: string[];
  body: Buffer;
}

/** This is what an extractor made of one article. */
export interface Extracted {
  text: string;
  date?: string;
}

export interface ArticleScore {
  F: number;
  precision: number;
  recall: number;
  dates: number;
  empty: number;
}

export function loadArticles(folder: string): Article[] {
  return linesOf(join(folder, 'expected.jsonl')).map((line) => {
    const article = JSON.parse(line) as Omit<Article, 'body'>;
    return { ...article, body: gunzipSync(readFileSync(join(folder, article.file))) };
  });
}

/** Returns the passages that the text has, ignoring white space. */
export function passagesIn(text: string, passages: string[]): string[] {
  const squeezed = text.replace(/\s+/g, '');
  return passages.filter((passage) => squeezed.includes(passage.replace(/\s+/g, '')));
}

export function scoreArticles(pairs: [Article, Extracted][]): ArticleScore {
  const total = (count: (article: Article, found: Extracted) => number | boolean): number =>
    pairs.reduce((sum, [article, found]) => sum + Number(count(article, found)), 0);
  const right = total((article, { text }) => passagesIn(text, article.with).length);
  const wrong = total((article, { text }) => passagesIn(text, article.without).length);
  const precision = right / (right + wrong);
  const recall = right / total((article) => article.with.length);
  return {
    F: (2 * precision * recall) / (precision + recall),
    precision,
    recall,
    dates: total(({ date }, found) => Boolean(date) && found.date === date) / total(({ date }) => Boolean(date)),
    empty: total((_, { text }) => text === ''),
  };
}
