import { normaliseEscape, normaliseUrl, percentEncode } from '../url/url.js';
import { matchesPrefix } from '../url/wildcard.js';
import { decodeBody } from './charset.js';
import { detach } from './text.js';

/** RFC 9309 asks that at least this much be read. */
export const MAX_ROBOTS_BYTES = 500 * 1024;
const MAX_SITEMAPS = 1000;

export interface RobotsRule {
  allow: boolean;
  /** The pattern's escapes are normalised in the same way as those of the paths that it is compared with. */
  pattern: string;
}

/** These are the rules that one robots.txt gives one agent. They are plain data, so that they can be stored. */
export interface Robots {
  /** The rules are in order of precedence, so the first match decides. */
  rules: RobotsRule[];
  delayMs?: number;
  /** An absolute URL is normalised. Some sites give only a path, which the caller resolves against the file's URL. */
  sitemaps: string[];
}

type RuleGroup = Omit<Robots, 'sitemaps'>;

/** The colon may be missing. Stray bytes before the name, such as a damaged byte order mark, are passed over. */
const LINE = /^[\s\ufffd]*(user[-_ ]?agent|allow|diss?all?ow|crawl[-_ ]?delay|site-?map)(?:\s*:|\s)(.*)$/is;

export function parseRobots(body: Uint8Array, agent: string): Robots {
  const token = agent.toLowerCase();
  const ours: RuleGroup = { rules: [] };
  const anyone: RuleGroup = { rules: [] };
  const sitemaps = new Set<string>();
  const addressed = new Set<RuleGroup>();
  // Only rules end a group, but a delay is meant for the agents that are named just above it.
  const delayed = new Set<RuleGroup>();
  let hasDelay = false;
  let named = false;
  let hasRules = false;

  for (const line of linesOf(body)) {
    const match = LINE.exec(line.split('#', 1)[0]);
    if (match === null) continue;
    const field = match[1].toLowerCase();
    const value = match[2].trim();
    if (field.startsWith('user')) {
      if (hasRules) addressed.clear();
      if (hasRules || hasDelay) delayed.clear();
      hasRules = hasDelay = false;
      const isOurs = /^[a-z_-]*/i.exec(value)?.[0].toLowerCase() === token;
      const group = /^\*(?:\s|$)/.test(value) ? anyone : isOurs ? ours : undefined;
      if (group) for (const groups of [addressed, delayed]) groups.add(group);
      named ||= addressed.has(ours);
    } else if (field.startsWith('site')) {
      const url = value.startsWith('/') ? value : normaliseUrl(value);
      if (url !== undefined && sitemaps.size < MAX_SITEMAPS) sitemaps.add(url);
    } else if (field.startsWith('crawl')) {
      hasDelay = true;
      const delayMs = Math.round(parseFloat(value.replace(',', '.')) * 1000);
      if (!Number.isFinite(delayMs) || delayMs < 0) continue;
      for (const group of delayed) group.delayMs = Math.max(group.delayMs ?? 0, delayMs);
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
  // RFC 9309 prescribes UTF-8, so no charset is guessed.
  const lines = decodeBody(body.subarray(0, MAX_ROBOTS_BYTES), 'text', 'charset=utf-8').split(/\r\n?|\n/);
  // A line that the limit has cut could mean something else than the whole line, so it is dropped.
  if (body.length >= MAX_ROBOTS_BYTES) lines.pop();
  return lines;
}

/**
 * Decides whether a URL may be fetched. `rule` is the deciding line, as a person would write it. The longest matching
 * pattern decides, and `Allow` wins a tie.
 */
export function robotsVerdict(robots: Robots, url: string): { allowed: boolean; rule?: string } {
  if (robots.rules.length === 0) return { allowed: true };
  const target = url.replace(/^[^/]*\/\/[^/?#]*|#.*/g, '');
  const path = comparable(target.startsWith('/') ? target : `/${target}`)
    .replaceAll('*', '%2A')
    .replaceAll('$', '%24');
  if (path === '/robots.txt') return { allowed: true };
  const rule = robots.rules.find(({ pattern }) => matchesPrefix(pattern, path));
  if (rule === undefined) return { allowed: true };
  return { allowed: rule.allow, rule: `${rule.allow ? 'Allow' : 'Disallow'}: ${rule.pattern}` };
}

function patternOf(value: string): string {
  return detach(comparable(value).replace(/\$(?!$)/g, '%24'));
}

/** Gives rules and paths one spelling: unreserved characters are bare, and all that a URL may escape is escaped. */
function comparable(text: string): string {
  return text.replace(/%[\da-fA-F]{2}|[^!-~]+|["'<>`{}|^]/g, (found) =>
    found[0] === '%' ? normaliseEscape(found) : percentEncode(found),
  );
}
