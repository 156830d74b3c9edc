import {
  languageTerm,
  MAX_SITE_SEGMENTS,
  pathSegments,
  siteTerms,
  typeTerm,
  UNKNOWN_LANGUAGE,
} from '../analysis/filter-terms.js';
import { primaryLanguage } from '../analysis/languages.js';
import { DAY_MS, LAST_DAY } from '../model/mod.js';
import type { Operator } from './lexer.js';
import { checkLimit } from './limits.js';

/** The node must turn each `link:` or `related:` operator into a list of pages. */
export interface LinkOperator {
  kind: 'link' | 'related';
  /** The URL is absolute and has no fragment, but is not normalised as the crawler would do it. */
  url: string;
}

export type QueryFilter =
  | { kind: 'terms'; terms: string[]; isSite: boolean }
  | { kind: 'dated'; from: number; to: number }
  | { kind: 'linked'; link: LinkOperator };

type FilterOperator = Exclude<Operator, 'intitle' | 'inurl' | 'sort'>;

const TYPE_ALIASES = new Map([
  ['htm', 'html'],
  ['text', 'txt'],
  ['markdown', 'md'],
]);

/** Parses a web address, with or without its scheme. */
export function readUrl(text: string): URL | undefined {
  const absolute = /^[a-z]+:\/\//i.test(text) ? text : `https://${text}`;
  if (!/^https?:\/\/[^/]/i.test(absolute) || !URL.canParse(absolute)) return undefined;
  const url = new URL(absolute);
  url.hash = '';
  return url;
}

/** After an operator, an address may also be the URL of a file or folder. */
function readAddress(text: string): URL | undefined {
  return (text.startsWith('file:///') && URL.parse(text)) || readUrl(text);
}

/** Parses a year, month or day such as `2024-03`, and returns its first day and the first day after it. */
function readPeriod(text: string): [first: number, next: number] | undefined {
  const match = /^([1-9]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(text);
  if (!match) return undefined;
  const [year, month, day] = [match[1], match[2] ?? 1, match[3] ?? 1].map(Number);
  const first = new Date(Date.UTC(year, month - 1, day));
  if (first.getUTCMonth() !== month - 1) return undefined;
  const next = match[3] ? first.getTime() + DAY_MS : Date.UTC(year, match[2] ? month : 12);
  return [first.getTime() / DAY_MS, next / DAY_MS];
}

/** Returns undefined if the value makes no sense for the operator, so that the caller can search for it as text. */
export function readFilter(operator: FilterOperator, value: string): QueryFilter | undefined {
  switch (operator) {
    case 'site': {
      const site = readAddress(value.replace(/^\*?\./, '').replace(/\/\*$/, ''));
      if (!site) return undefined;
      checkLimit('QUERY_TOO_DEEP', 'path segments after site:', pathSegments(site).length, MAX_SITE_SEGMENTS);
      return { kind: 'terms', terms: siteTerms(site), isSite: true };
    }
    case 'lang': {
      const isCode = primaryLanguage(value) !== '' || value.toLowerCase() === UNKNOWN_LANGUAGE;
      return isCode ? { kind: 'terms', terms: [languageTerm(value)], isSite: false } : undefined;
    }
    case 'filetype': {
      const type = /^\.?([a-z\d]+)$/i.exec(value)?.[1].toLowerCase();
      return type ? { kind: 'terms', terms: [typeTerm(TYPE_ALIASES.get(type) ?? type)], isSite: false } : undefined;
    }
    case 'before': {
      const period = readPeriod(value);
      return period && { kind: 'dated', from: 1, to: Math.min(LAST_DAY, Math.max(0, period[0] - 1)) };
    }
    case 'after': {
      const period = readPeriod(value);
      return period && { kind: 'dated', from: Math.max(1, period[1]), to: LAST_DAY };
    }
    case 'link':
    case 'related': {
      const url = /[./]/.test(value) ? readAddress(value) : undefined;
      return url && { kind: 'linked', link: { kind: operator, url: url.href } };
    }
  }
}
