import { analyseAnchors } from '../analysis/analyse.js';
import { MAX_TERM_LENGTH } from '../analysis/filter-terms.js';
import { imageTexts, type IndexedImage, indexedImages } from '../analysis/image-texts.js';
import { stemmerOf } from '../analysis/languages.js';
import { type AnalysedPage, type Document, FIELD_COUNT } from '../model/document.js';
import type { Clause, Query, Term, Word } from '../model/query.js';

/** Image terms start with this prefix. No word holds a colon, so none can be mistaken for one. */
const IMAGE_PREFIX = 'img:';

/** Adds a filter term for each word that describes one of the page's images, so that image search can require it. */
export function withImageTerms(page: AnalysedPage, { images, language }: Document): AnalysedPage {
  if (images.length === 0) return page;
  const marked = new Set(stemsOf(images, language).map(imageTerm));
  const counts = new Uint32Array(page.counts.length + marked.size * FIELD_COUNT);
  counts.set(page.counts);
  return { ...page, terms: [...page.terms, ...marked], counts };
}

/** Rewrites a query to match pages whose images have its words. Filters and exclusions still apply to the page. */
export function toImageQuery({ words, clause, order }: Query): Query {
  // Every scoring word gets an image term, used or not, so that the list of words is the same under `all` and `any`.
  const all = [...words];
  const imageWords = words.map(({ text, terms, weight }, word) => {
    const marked = terms.map((term) => ({ ...term, text: imageTerm(term.text) }));
    return weight === 0 ? word : all.push({ text: imageTerm(text), terms: marked, weight: 0 }) - 1;
  });
  const inImage = (word: number): Clause => ({ kind: 'word', word: imageWords[word] });
  const rewrite = (part: Clause): Clause => {
    if (part.kind === 'word' && part.field === undefined) return inImage(part.word);
    if (part.kind === 'phrase' && part.field === undefined)
      return { kind: 'and', clauses: [part, ...part.words.map(inImage)] };
    return part.kind === 'and' || part.kind === 'or' ? { ...part, clauses: part.clauses.map(rewrite) } : part;
  };
  return { clause: rewrite(clause), words: all, order };
}

/** Returns the images that have any of the words, best first, each with its share of the query's weight. */
export function bestImages(
  { images, language }: Pick<Document, 'images' | 'language'>,
  words: readonly Word[],
): { image: IndexedImage; share: number }[] {
  const stemmer = stemmerOf(language);
  const whole = totalWeight(words);
  return indexedImages(images)
    .map((image) => {
      const stems = new Set(stemsOf([image], language));
      const isPresent = ({ text, stemmers }: Term): boolean => ((stemmers >>> stemmer) & 1) === 1 && stems.has(text);
      const present = words.filter(({ terms }) => terms.some(isPresent));
      return { image, share: whole === 0 ? 1 : totalWeight(present) / whole };
    })
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
}

function totalWeight(words: readonly Word[]): number {
  return words.reduce((sum, { weight }) => sum + weight, 0);
}

function stemsOf(images: IndexedImage[], language: string): string[] {
  const texts = [...new Set(imageTexts(images))].map((text) => ({ text, count: 1 }));
  return analyseAnchors(texts, language).terms;
}

function imageTerm(stem: string): string {
  return (IMAGE_PREFIX + stem).slice(0, MAX_TERM_LENGTH);
}
