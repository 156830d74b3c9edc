import { originOf, pathOf } from '../../url/url.js';
import { isCommitHash, parseVersion } from '../../url/version.js';
import { isDated } from '../scope/traps.js';

/** A variable is a part of a URL that a program fills in: a parameter, or a number or a token in the path. */
export interface UrlVariable {
  /** This is `?name` for a parameter, and `/3` for the third segment of the path. */
  name: string;
  value: string;
  /** A `token` is a hash or a session id, and an `address` names another page, as a way back does. */
  kind: 'token' | 'address' | 'plain';
  /** Variables of one family play the same part in all the patterns of a host. */
  family: string;
}

/**
 * The URLs of one pattern differ only in their variables. For example, `/shop?colour=red&page=2` has the pattern
 * `/shop` with two variables, and `/t/waders/17` has `/t/waders/*`. `/shop/red/small` combines filters if `/shop/red`
 * and `/shop/small` are linked too.
 */
export interface UrlPattern {
  /** This is the URL's path with `*` in the place of each variable. */
  template: string;
  variables: UrlVariable[];
  dated: boolean;
  /** The path is a combination of filters, and the variables are its pieces. */
  combined?: boolean;
}

const MAX_PIECES = 16;
const LANGUAGE_PARAMETER = /lang|locale|^hl$/i;
const LIST_SEPARATOR = /[,|~/]|%2C|%7C|%2F/;
const PIECE_SEPARATOR = /[/,;+]/g;
const WORD_SEPARATOR = /[/,;+_-]/g;

let languageNames: Intl.DisplayNames | undefined;

function isLanguage(text: string): boolean {
  if (!/^[a-z]{2}(?:[-_][a-z]{2,4})?$/i.test(text)) return false;
  languageNames ??= new Intl.DisplayNames('en', { type: 'language', fallback: 'none' });
  return languageNames.of(text.slice(0, 2)) !== undefined;
}

/** Each version and each translation may be the only one that differs from the others, so neither is a variable. */
function isEdition(value: string, before: string): boolean {
  const kind = parseVersion(value, before)?.kind;
  return kind === 'number' || kind === 'channel';
}

export function isToken(text: string): boolean {
  if (isCommitHash(text.toLowerCase()) || /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)) return true;
  // Unlike a name with a number in it, a random string changes between letters and digits again and again.
  return /^[a-z\d]{12,}$/i.test(text) && (text.match(/\d+/g)?.length ?? 0) >= 3;
}

/** Returns the names and values of a URL's query. A bare word, as in `?17`, is a value with no name, and a list gives several. */
export function parametersOf(url: string): [name: string, value: string][] {
  const start = url.indexOf('?');
  const pairs = start < 0 ? [] : url.slice(start + 1).split(/[&;]/);
  return pairs.filter(Boolean).flatMap((pair) => {
    const at = pair.indexOf('=');
    const [name, whole] = [pair.slice(0, Math.max(0, at)), pair.slice(at + 1)];
    const values = whole.split(LIST_SEPARATOR);
    const isList = kindOf(whole) === 'plain' && values.length <= MAX_PIECES;
    return (isList ? values : [whole]).map((value): [string, string] => [name, value]);
  });
}

export function kindOf(value: string): UrlVariable['kind'] {
  if (/^(?:https?(?::|%3A))?(?:\/|%2F|%252F)/.test(value)) return 'address';
  return isToken(value) ? 'token' : 'plain';
}

function parameterVariable(name: string, value: string): UrlVariable {
  const kind = kindOf(value);
  // A word means the same on every page, while a number or a token differs from page to page.
  const family = kind === 'plain' && !/\d/.test(value) ? `?${name}=${value}` : `?${name}`;
  return { name: `?${name}`, value, kind, family };
}

/** Returns the pattern that a URL's own form shows, or undefined if it has no variable. */
export function patternOf(url: string): UrlPattern | undefined {
  const path = pathOf(url);
  if (!/[\d?]/.test(path)) return undefined;
  const variables: UrlVariable[] = [];
  const segments = path.split('?', 1)[0].split('/');
  let template = '';
  for (let i = 1; i < segments.length; i++) {
    const value = segments[i];
    const kind = isToken(value) ? 'token' : 'plain';
    const masked = kind === 'token' ? '*' : value.replace(/%..|\d+/g, (part) => (part[0] === '%' ? part : '*'));
    const isVariable = masked !== value && !isEdition(value, segments[i - 1]);
    template += `/${isVariable ? masked : value}`;
    if (isVariable) variables.push({ name: `/${i}`, value, kind, family: template });
  }
  for (const [name, value] of parametersOf(url)) {
    const isFixed = LANGUAGE_PARAMETER.test(name)
      ? isLanguage(value)
      : /^v|ref|branch/.test(name) && isEdition(value, name);
    if (isFixed) template += `${template.includes('?') ? '&' : '?'}${name}=${value}`;
    else variables.push(parameterVariable(name, value));
  }
  return variables.length > 0 ? { template, variables, dated: isDated(url) } : undefined;
}

/** Tells whether a URL's only variable is a token that ends its path, and so names a document. */
export function isDocumentId({ template, variables }: UrlPattern): boolean {
  if (variables.length !== 1 || variables[0].kind !== 'token') return false;
  const [{ name }] = variables;
  return name.startsWith('/') && /\/\*\/?$/.test(template);
}

/** A path split where a shop might have joined filters: `/shop`, then `/red/small`, then `.html?page=2`. */
interface SplitPath {
  root: string;
  filters: string;
  suffix: string;
}

function splitPath(url: string): SplitPath {
  const path = pathOf(url);
  const bare = path.split('?', 1)[0].replace(/(?:\/|\.[a-z]{2,5})$/i, '');
  const segments = bare.split('/');
  const last = segments.findLastIndex((each, i) => i <= 1 || isLanguage(each) || isEdition(each, segments[i - 1]));
  const root = segments.slice(0, last + 1).join('/');
  return { root, filters: bare.slice(root.length), suffix: path.slice(bare.length) };
}

/** Returns the pieces of a path, or undefined if it does not lie below `root`. */
export function piecesOf(url: string, root: string): string[] | undefined {
  const split = splitPath(url);
  return split.root === root ? split.filters.split(WORD_SEPARATOR).filter(Boolean) : undefined;
}

/** Returns the pattern that a URL has if its path combines filters. Only `isCombination` can tell whether it does. */
export function combinedPatternOf(url: string): UrlPattern | undefined {
  const { root } = splitPath(url);
  const pieces = piecesOf(url, root) ?? [];
  if (pieces.length < 2 || pieces.length > MAX_PIECES) return undefined;
  const pairs = parametersOf(url).map(([name, value]) => `${name}=${value}`);
  const variables = [...pieces, ...pairs].map((value): UrlVariable => ({
    name: '/',
    value,
    kind: 'plain',
    family: root,
  }));
  return { template: `${root}/**`, variables, dated: false, combined: true };
}

/** Tells whether a path has two separate parts, either of which can be left out to give another URL of the site. */
export function isCombination(url: string, isKnown: (url: string) => boolean): boolean {
  const { root, filters, suffix } = splitPath(url);
  const start = originOf(url) + root;
  return [PIECE_SEPARATOR, WORD_SEPARATOR].some((separator) => {
    const cuts = [...[...filters.matchAll(separator)].map(({ index }) => index), filters.length];
    let firstEnd = Infinity;
    for (let from = 0; from + 1 < cuts.length; from++) {
      // A filter is one piece, or a name and a value.
      for (let to = from + 1; to <= from + 2 && to < cuts.length; to++) {
        const isLast = to === cuts.length - 1;
        const rest = isLast
          ? filters.slice(0, cuts[from])
          : filters.slice(0, cuts[from] + 1) + filters.slice(cuts[to] + 1);
        if (rest === '' || !isKnown(start + rest + suffix)) continue;
        if (from >= firstEnd) return true;
        firstEnd = Math.min(firstEnd, to);
      }
    }
    return false;
  });
}
