import { isContainedIn, mayContainPages } from '../analysis/containment.js';
import { BODY } from '../model/mod.js';
import { adjusted, type Candidate, compareCandidates, isFile } from './candidate.js';

/** A form is folded only under a page that has this share of the query's weight that the form has. */
const MIN_COVERAGE = 2 / 3;
/** An HTML page is a manual that contains another only if it is this many times as long. */
const MANUAL_RATIO = 3;
const MAX_FORMS = 4;
const EXTENSION = /\.[a-z\d]{1,8}$/i;

/**
 * Folds each other form of a web page under that page: its source, or a manual that has its text. The page takes the
 * score of its source if that is higher, but not that of a manual, which its other chapters have earned too. Pages of the
 * tier `named` stay. `multipliers` are those of the query's words.
 */
export function foldForms<Item extends Candidate>(
  window: readonly Item[],
  multipliers: readonly number[],
  named: number,
): Item[] {
  const ordered = window.toSorted(compareCandidates);
  const pages = ordered.filter((item) => !isForm(item));
  if (pages.length === ordered.length) return ordered;
  // A page that the query names is in the window twice, and its first place counts.
  const shown = new Map(ordered.toReversed().map((item) => [item.id, item]));

  const paths = new Map(pages.map((page) => [page, segmentsOf(page, 1)]));
  for (const form of ordered) {
    if (!isForm(form) || isFile(form) || shown.get(form.id)?.tier === named) continue;
    const rivals = pages.filter((page) => page.host === form.host && answersAsWell(page, form, multipliers));
    const formPaths = form.evidence.summary.isHtml ? [] : [segmentsOf(form, 1), segmentsOf(form, 2)];
    const original = rivals.find((page) => formPaths.some((path) => isSamePath(paths.get(page)!, path)));
    const found = original ?? rivals.find((page) => contains(form, page));
    if (found === undefined) continue;
    const page = shown.get(found.id)!;
    const forms = [...(page.forms ?? []), form.evidence.summary.url].slice(0, MAX_FORMS);
    const score = original ? Math.max(page.score, form.score) : page.score;
    shown.set(page.id, { ...adjusted(page, 'other form', score), forms });
    shown.delete(form.id);
  }
  return [...shown.values()];
}

function isForm({ evidence }: Candidate): boolean {
  return mayContainPages(evidence.summary.isHtml, evidence.lengths[BODY]);
}

function contains({ evidence: form }: Candidate, { evidence: page }: Candidate): boolean {
  if (form.summary.isHtml && form.lengths[BODY] < MANUAL_RATIO * page.lengths[BODY]) return false;
  return isContainedIn(page.summary.shingles, form.summary.shingles);
}

function answersAsWell(page: Candidate, form: Candidate, multipliers: readonly number[]): boolean {
  let [inForm, inBoth] = [0, 0];
  multipliers.forEach((multiplier, word) => {
    if (!form.evidence.counts[word].some(Boolean)) return;
    inForm += multiplier;
    if (page.evidence.counts[word].some(Boolean)) inBoth += multiplier;
  });
  return inBoth >= MIN_COVERAGE * inForm;
}

/** Returns the segments of a page's path, less this many extensions and a last `index`. The query string is one more. */
function segmentsOf({ evidence }: Candidate, extensions: number): string[] {
  const url = URL.parse(evidence.summary.url);
  let path = url?.pathname ?? '';
  for (let i = 0; i < extensions; i++) path = path.replace(EXTENSION, '');
  const segments = path
    .split('/')
    .filter((segment, i, all) => segment !== '' && (segment !== 'index' || i < all.length - 1));
  return url?.search ? [...segments, url.search] : segments;
}

/** A source lies beside its page, or in the same place under one more folder. */
function isSamePath(page: string[], form: string[]): boolean {
  const extra = form.length - page.length;
  if (extra < 0 || extra > 1 || form.at(-1) !== page.at(-1)) return false;
  const differs = page.findIndex((segment, i) => segment !== form[i]);
  return differs < 0 ? extra === 0 : page.every((segment, i) => i < differs || segment === form[i + extra]);
}
