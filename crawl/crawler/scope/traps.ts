import { pathOf } from '../../url/url.js';
import type { FrontierEntry } from '../model/job.js';

// Every rule here looks at one URL and the best path to it. What is learnt from a host's answers is in ../traps/.

const MAX_REDIRECTS = 10;
const MAX_SEGMENTS = 32;
const MAX_PARAMETERS = 16;
/** A run of segments may stand twice in a row, as in /api/api/, but no more. */
const MAX_RUNS = 2;
const MAX_USES_OF_A_NAME = 4;
const MAX_DRIFT = 1000;

const DATE = /(?<!\d)(?:1[89]|2\d)\d\d(?:[-/_.]?(?:0?[1-9]|1[0-2])(?:[-/_.]?[0-3]?\d)?)?(?:\/|\.\w+)?(?:$|&)/;
const CALENDAR_WORD = /(?<![a-z])(?:cal|calendar|year|month|week|day|date)(?![a-z])/i;
const FULL_DATE =
  /(?<![\da-z])(?:1[89]|2\d)\d\d(?:[-/_.](?:0?[1-9]|1[0-2])(?:[-/_.][0-3]?\d)?|[01]\d[0-3]\d)(?:\/|\.\w+)?(?:$|[&?])/;
const DATE_VARIABLE = /[/?&](?:cal|calendar|year|month|week|day|date)[/=]\d/i;
/** A step from a page with something substantial of its own adds to the drift only once in this many. */
const FREE_STEPS = 10;

/** Tells whether a URL names a month or a day, and nothing within it. */
export function isDated(url: string): boolean {
  const path = pathOf(url);
  return FULL_DATE.test(path) || (DATE_VARIABLE.test(path) && /\d\/?$|\?/.test(path));
}

/**
 * Returns the drift of a link's target. Endless generated URLs contain a counter, so each step to a URL with a number
 * or a query adds to the drift, and any other URL resets it. A chain of only such steps ends after 100 dates, 250
 * queries or 1,000 numbered pages. It may have 10,000 pages that each bring a new sentence or list something new.
 */
export function driftTo(
  url: string,
  { drift, depth }: Pick<FrontierEntry, 'drift' | 'depth'>,
  fromSubstantial = false,
): number {
  const path = pathOf(url).slice(1);
  if (!/[\d?]/.test(path)) return 0;
  if (fromSubstantial && !isDated(url)) return drift + Number(depth % FREE_STEPS === 0);
  if (DATE.test(path) || CALENDAR_WORD.test(path)) return drift + 10;
  return drift + (path.includes('?') ? 4 : 1);
}

function repeatsRun(segments: string[]): boolean {
  for (let length = 1; length * (MAX_RUNS + 1) <= segments.length; length++) {
    let equal = 0;
    for (let i = length; i < segments.length; i++) {
      // Numbers repeat by chance, as in /01/01/01/.
      equal = segments[i] === segments[i - length] && !/^\d{1,2}$/.test(segments[i]) ? equal + 1 : 0;
      if (equal >= length * MAX_RUNS) return true;
    }
  }
  return false;
}

function overusesName(names: string[]): boolean {
  return (
    names.length > MAX_USES_OF_A_NAME &&
    names.some((name) => names.filter((other) => other === name).length > MAX_USES_OF_A_NAME)
  );
}

export function trapReason({ url, drift, hops, seed }: FrontierEntry): string | undefined {
  if (hops > MAX_REDIRECTS) return `a trap: more than ${MAX_REDIRECTS} redirects in a row`;
  if (seed) return undefined;
  if (drift > MAX_DRIFT) return 'a trap: an endless chain of dates, numbers or parameters';
  const [path, query = ''] = pathOf(url).slice(1).split('?', 2);
  const segments = path.split('/');
  if (segments.length > MAX_SEGMENTS) return `a trap: more than ${MAX_SEGMENTS} path segments`;
  if (repeatsRun(segments) || overusesName(segments)) return 'a trap: its path repeats itself';
  const parameters = query.split('&');
  if (parameters.length > MAX_PARAMETERS) return `a trap: more than ${MAX_PARAMETERS} parameters`;
  if (overusesName(parameters.map((pair) => pair.split('=', 1)[0]))) return 'a trap: its parameters repeat themselves';
  return undefined;
}
