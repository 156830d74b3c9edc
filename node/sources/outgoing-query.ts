import { hostOf } from '../../crawl/mod.js';
import type { Engine } from './engines/engine.js';

/** Matches a quoted phrase, which is passed over, or one of rookery's operators with its value. */
const OPERATOR =
  /"[^"]*"|(?<=^|[\s(])(-?)(site|intitle|inurl|lang|filetype|after|before|sort|link|related):("[^"]*"|[^\s()]+)/gi;
/** The values of these operators are words of the query, which are searched for even where the operator is unknown. */
const FIELD_OPERATORS = ['intitle', 'inurl'];

/** A query as one engine gets it. */
export interface OutgoingQuery {
  /** It is empty if the query has nothing that the engine can search for. */
  text: string;
  /** These operators were left out, and the engine's results may not obey them. */
  ignored: string[];
}

/** Takes out the operators that an engine would read as words. */
export function outgoingQuery(query: string, { operators }: Pick<Engine, 'operators'>): OutgoingQuery {
  if (operators === 'all') return { text: query.trim(), ignored: [] };
  const ignored = new Set<string>();
  const text = query.replace(OPERATOR, (whole, minus?: string, written?: string, value?: string) => {
    const operator = written?.toLowerCase();
    if (operator === undefined || operators.includes(operator)) return whole;
    // `siteFilter` applies this one to the results.
    if (operator !== 'site') ignored.add(operator);
    return FIELD_OPERATORS.includes(operator) ? `${minus}${value}` : '';
  });
  const plain = text.replace(/(?<=^|[\s(])~(?=[\p{L}"])/gu, '').replace(/\s+/g, ' ');
  return { text: /[\p{L}\p{N}]/u.test(plain) ? plain.trim() : '', ignored: [...ignored] };
}

/** Returns a test of whether a URL is on one of a query's sites, and on none that it excludes. */
export function siteFilter(query: string): (url: string) => boolean {
  const sites = [...query.matchAll(OPERATOR)].flatMap(([, minus, operator, value]) => {
    if (operator?.toLowerCase() !== 'site') return [];
    const site = URL.parse(`http://${value.replaceAll('"', '').replace(/^https?:\/\/|^\*?\./i, '')}`);
    return site === null ? [] : { site, excluded: minus === '-' };
  });
  const wanted = sites.filter(({ excluded }) => !excluded);
  return (url) => {
    const within = sites.filter(({ site }) => isWithin(url, site));
    return !within.some(({ excluded }) => excluded) && (wanted.length === 0 || within.length > 0);
  };
}

function isWithin(url: string, site: URL): boolean {
  const { hostname, pathname } = new URL(url);
  const host = site.port === '' ? hostname : hostOf(url);
  return `.${host}`.endsWith(`.${site.host}`) && `${pathname}/`.startsWith(site.pathname.replace(/\/?$/, '/'));
}
