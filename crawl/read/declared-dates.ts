import { isSameTitle } from './html-title.js';
import type { LinkedEntity } from './json-ld.js';
import { type DateKind, DECLARED, type StatedDate } from './page-dates.js';
import { statedTime } from './written-date.js';

/** These match the names of `<meta>` tags, less their punctuation. The number orders them, the most trusted highest. */
const META_NAMES: readonly [RegExp, DateKind, number][] = [
  [/^(?:og)?(?:article)?published(?:time|at|date)?$|^datepublished$/, 'published', 9],
  [
    /(?:publi(?:cation|sh|shed)|pub|release|display)(?:date|time)$|^dc(?:terms)?(?:date)?issued$|^citationdate$/,
    'published',
    7,
  ],
  [/^(?:dc|dcterms)?(?:date)?(?:created|creationdate)$|^citationonlinedate$/, 'published', 5],
  [/^(?:dc|dcterms|sailthru|article)?date$/, 'published', 3],
  [/^(?:og)?(?:article|dc|dcterms)?(?:date|last)?(?:modified|updated|revised)(?:time|at|date)?$/, 'modified', 9],
];
const JSON_LD_RANK = 8;
/** A page that describes this many articles, none by its own title, is a list of them. */
const LISTED_ARTICLES = 2;

/** A declared date is the value of a tag, not yet parsed, since the page's language may be declared after it. */
export interface DeclaredDate {
  kind: DateKind;
  value: string;
  rank: number;
}

export function dateOfMeta(name: string, value: string): DeclaredDate | undefined {
  const letters = name.slice(0, 100).replace(/[^a-z]/g, '');
  const row = META_NAMES.find(([names]) => names.test(letters));
  return row && { kind: row[1], value, rank: row[2] };
}

/** Returns the entities that stand for the page itself, its article first. */
export function ownEntities(entities: LinkedEntity[], titles: string[]): LinkedEntity[] {
  const articles = entities.filter(({ isArticle }) => isArticle);
  const named = articles.filter(({ headline = '' }) => titles.some((title) => isSameTitle(headline, title)));
  const isList = new Set(articles.flatMap(({ headline }) => headline ?? [])).size >= LISTED_ARTICLES;
  const own = named.length > 0 || isList ? named : articles;
  return [...own, ...entities.filter(({ isArticle }) => !isArticle)];
}

export function declaredDates(metas: DeclaredDate[], entities: LinkedEntity[], language: string): StatedDate[] {
  const linked = entities.flatMap((entity) =>
    (['published', 'modified'] as const).map((kind) => ({ kind, value: entity[kind] ?? '', rank: JSON_LD_RANK })),
  );
  return [...metas, ...linked].flatMap(({ kind, value, rank }) => {
    const time = statedTime(value, language);
    // A tag that says only "date" is often the time of the last change or of the request, so a labelled byline beats it.
    const isVague = rank <= 3 || /^\s*\d{4}(?:\D\d\d)?\s*$/.test(value);
    return time === undefined ? [] : [{ kind, time, confidence: (isVague ? DECLARED / 2 : DECLARED) + rank }];
  });
}
