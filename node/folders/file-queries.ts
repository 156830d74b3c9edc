import { readFileAddress, shownAddress } from '../runtime/file-url.js';

/** Matches an operator that takes an address, with its sign and its value. */
const ADDRESS_OPERATOR = /(?<=^|[\s(])([-+]?)(site|link|related):(?:["“„”＂]([^"“”＂]*)["“”＂]|([^\s)]+))/gi;
const NAME_PART = /[\p{L}\p{N}_]/u;

/** A query that holds a path on this machine. It is answered by this node alone, so that nobody else sees the path. */
export interface FileQuery {
  /** In this text, the paths after operators are written as URLs. */
  query: string;
  /** It is true if no page of the swarm could match, so that the answer is whole without the peers. */
  filesOnly: boolean;
  /** Writes the paths as they were typed, in a text that was made from `query`, such as its correction. */
  asTyped: (text: string) => string;
}

/**
 * Returns undefined unless a query has a path after an operator, or holds that of one of the `folders` anywhere.
 * `indexedAs` gives the URL under which the pages of a path are kept.
 */
export function readFileQuery(
  typed: string,
  folders: string[],
  indexedAs: (url: string) => string,
): FileQuery | undefined {
  const operators = new Map<string, string>();
  let [isWithinPath, hasWebAddress] = [false, false];
  const query = typed.replace(ADDRESS_OPERATOR, (whole, sign: string, name: string, quoted?: string, bare?: string) => {
    const url = readFileAddress((quoted ?? bare!).replace(/\/\*$/, ''));
    isWithinPath ||= url !== undefined && sign !== '-';
    hasWebAddress ||= url === undefined && sign !== '-';
    if (url === undefined) return whole;
    const operator = `${name}:${indexedAs(url)}`;
    operators.set(operator, whole.slice(sign.length));
    return sign + operator;
  });
  const words = typed.replace(/(?<![\p{L}\p{N}/])~(?=\/)/gu, () => shownAddress(readFileAddress('~')!));
  const spellings = folders.flatMap((url) => [url.slice(0, -1), shownAddress(url)]);
  if (operators.size === 0 && !spellings.some((path) => holdsPath(words, path))) return undefined;
  const isOnePath = !/\s/.test(typed.trim()) && readFileAddress(typed.trim()) !== undefined;
  return {
    query,
    filesOnly: isOnePath || (isWithinPath && !hasWebAddress && !/\sOR\s|-\(/.test(query)),
    asTyped: (text) => text.replace(/[a-z]+:file:[^\s)]+/gi, (operator) => operators.get(operator) ?? operator),
  };
}

/** Any punctuation may stand around a path, but `example.org/docs` and `/docset` do not hold the path `/docs`. */
function holdsPath(text: string, path: string): boolean {
  for (let at = text.indexOf(path); at >= 0; at = text.indexOf(path, at + 1)) {
    if (!NAME_PART.test(text.charAt(at - 1) + text.charAt(at + path.length))) return true;
  }
  return false;
}
