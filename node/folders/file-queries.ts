import { readFileAddress, shownAddress } from '../runtime/file-url.js';

/** Matches an operator that takes an address, with its sign and its value. */
const ADDRESS_OPERATOR = /(?<=^|[\s(])([-+]?)(site|link|related):(?:["“„”＂]([^"“”＂]*)["“”＂]|([^\s)]+))/gi;

/** A query that holds a path on this machine. It is answered by this node alone, so that nobody else sees the path. */
export interface FileQuery {
  /** In this text, the paths after operators are written as URLs. */
  query: string;
  /** It is true if no page of the swarm could match, so that the answer is whole without the peers. */
  filesOnly: boolean;
}

/** Returns undefined unless a query has a path after an operator, or holds that of a followed folder anywhere. */
export function readFileQuery(typed: string, roots: string[]): FileQuery | undefined {
  let [hasPath, isWithinPath, hasWebAddress] = [false, false, false];
  const query = typed.replace(ADDRESS_OPERATOR, (whole, sign: string, name: string, quoted?: string, bare?: string) => {
    const url = readFileAddress((quoted ?? bare!).replace(/\/\*$/, ''));
    hasPath ||= url !== undefined;
    isWithinPath ||= url !== undefined && sign !== '-';
    hasWebAddress ||= url === undefined && sign !== '-';
    return url === undefined ? whole : `${sign}${name}:${url}`;
  });
  const spellings = roots.flatMap((root) => [root, `${shownAddress(root)}/`]);
  const words = typed.replace(/(?<=^|[\s("'])~(?=\/)/g, () => shownAddress(readFileAddress('~')!));
  const holdsRoot = spellings.some((path) => words.includes(path) || `${words} `.includes(`${path.slice(0, -1)} `));
  if (!hasPath && !holdsRoot) return undefined;
  const isOnePath = !/\s/.test(typed.trim()) && readFileAddress(typed.trim()) !== undefined;
  return { query, filesOnly: isOnePath || (isWithinPath && !hasWebAddress && !/\sOR\s|-\(/.test(query)) };
}
