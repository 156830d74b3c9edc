import { normaliseUrl } from '../url.js';
import { decodeText } from './charset.js';
import { detach } from './text.js';
import { startsLike } from '../wildcard.js';

/** RFC 9309 asks that at least this much be read. */
export const MAX_ROBOTS_BYTES = 500 * 1024;
const MAX_SITEMAPS = 1000;

export interface RobotsRule {
  allow: boolean;
  /** With its escapes in the form that paths are compared in. */
  pattern: string;
}

/** What one robots.txt says to one agent. Plain data, to store or to send to a thread. */
export interface Robots {
  /** In order of precedence: the first match decides. */
  rules: RobotsRule[];
  delayMs?: number;
  /** Normalised if absolute. Some sites give a path, which stays as it is: resolve it against the file's URL. */
  sitemaps: string[];
}

interface Group {
  rules: RobotsRule[];
  delayMs?: number;
}

/** The colon may be missing. Stray bytes before the name, such as a damaged byte order mark, are passed over. */
const LINE = /^[\s\ufffd]*(user[-_ ]?agent|allow|diss?all?ow|crawl[-_ ]?delay|site-?map)(?:\s*:|\s)(.*)$/is;

export function parseRobots(body: Uint8Array, agent: string): Robots {
  const token = agent.toLowerCase();
  const ours: Group = { rules: [] };
  const anyone: Group = { rules: [] };
  const sitemaps = new Set<string>();
  const addressed = new Set<Group>();
  let named = false;
  let hasRules = false;

  for (const line of linesOf(body)) {
    const match = LINE.exec(line.split('#', 1)[0]);
    if (match === null) continue;
    const field = match[1].toLowerCase();
    const value = match[2].trim();
    if (field.startsWith('user')) {
      if (hasRules) addressed.clear();
      hasRules = false;
      if (/^\*(?:\s|$)/.test(value)) addressed.add(anyone);
      else if (/^[a-z_-]*/i.exec(value)?.[0].toLowerCase() === token) addressed.add(ours);
      named ||= addressed.has(ours);
    } else if (field.startsWith('site')) {
      const url = value.startsWith('/') ? value : normaliseUrl(value);
      if (url !== undefined && sitemaps.size < MAX_SITEMAPS) sitemaps.add(url);
    } else if (field.startsWith('crawl')) {
      const delayMs = Math.round(parseFloat(value.replace(',', '.')) * 1000);
      if (!Number.isFinite(delayMs) || delayMs < 0) continue;
      for (const group of addressed) group.delayMs = Math.max(group.delayMs ?? 0, delayMs);
    } else {
      hasRules = true;
      if (value === '') continue;
      for (const group of addressed) group.rules.push({ allow: field === 'allow', pattern: patternOf(value) });
    }
  }

  const { rules, delayMs } = named ? ours : anyone;
  rules.sort((a, b) => b.pattern.length - a.pattern.length || Number(b.allow) - Number(a.allow));
  return { rules, ...(delayMs === undefined ? {} : { delayMs }), sitemaps: [...sitemaps] };
}

function linesOf(body: Uint8Array): string[] {
  const text = decodeText(body.subarray(0, MAX_ROBOTS_BYTES));
  const lines = text.split(/\r\n?|\n/);
  // Half a rule says something else than the whole.
  if (body.length >= MAX_ROBOTS_BYTES) lines.pop();
  return lines;
}

/** `rule` is the deciding line, as a person would write it. */
export function robotsVerdict(robots: Robots, url: string): { allowed: boolean; rule?: string } {
  if (robots.rules.length === 0) return { allowed: true };
  const target = url.replace(/^[^/]*\/\/[^/?#]*|#.*/g, '');
  const path = comparable(target.startsWith('/') ? target : `/${target}`)
    .replaceAll('*', '%2A')
    .replaceAll('$', '%24');
  if (path === '/robots.txt') return { allowed: true };
  const rule = robots.rules.find(({ pattern }) => startsLike(pattern, path));
  if (rule === undefined) return { allowed: true };
  return { allowed: rule.allow, rule: `${rule.allow ? 'Allow' : 'Disallow'}: ${rule.pattern}` };
}

function patternOf(value: string): string {
  return detach(comparable(value).replace(/\$(?!$)/g, '%24'));
}

/** One spelling for rules and paths: unreserved characters bare, and escaped whatever a URL may or must escape. */
function comparable(text: string): string {
  return text.replace(/%[\da-fA-F]{2}|[^!-~]+|["'<>`{}|^]/g, (found) => {
    if (found[0] !== '%') return Buffer.from(found).toString('hex').toUpperCase().replace(/../g, '%$&');
    const character = String.fromCharCode(parseInt(found.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : found.toUpperCase();
  });
}
