import { parseDate } from './date.js';

/** This product token starts the User-Agent header, and is the name that robots rules address. */
export const AGENT = 'rookery';

export interface RobotsDirectives {
  noindex: boolean;
  nofollow: boolean;
  noarchive: boolean;
  nosnippet: boolean;
  noimageindex: boolean;
  /** A snippet may have at most this many characters. A limit of 0 is `nosnippet`. */
  maxSnippet?: number;
  /** The page must not be shown after this time, in epoch milliseconds. */
  unavailableAfter?: number;
}

/** These directives take a value after a colon, and so look like the name of an agent. */
const WITH_VALUE = /^(?:max-[a-z-]+|unavailable[_-]after)$/;

/** Combines the X-Robots-Tag headers with the robots meta tags. The strictest directive wins. */
export function directivesOf(header: string | undefined, tags: string[]): RobotsDirectives {
  const lists = [...(header?.toLowerCase().split('\n').flatMap(addressedToUs) ?? []), ...tags];
  const joined = lists.join(',').toLowerCase();
  const words = new Set(
    joined
      .replace(/\s+/g, ' ')
      .replace(/ ?: ?/g, ':')
      .split(/[\s,;]+/),
  );
  const limits = [...words].flatMap((word) => /^max-snippet:(\d{1,9})$/.exec(word)?.slice(1).map(Number) ?? []);
  const maxSnippet = limits.reduce((a, b) => Math.min(a, b), Infinity);
  const unavailableAfter = expiriesIn(joined).reduce((a, b) => Math.min(a, b), Infinity);
  return {
    noindex: words.has('noindex') || words.has('none'),
    nofollow: words.has('nofollow') || words.has('none'),
    noarchive: words.has('noarchive') || words.has('nocache'),
    nosnippet: words.has('nosnippet') || maxSnippet === 0,
    noimageindex: words.has('noimageindex'),
    ...(maxSnippet > 0 && maxSnippet < Infinity && { maxSnippet }),
    ...(unavailableAfter < Infinity && { unavailableAfter }),
  };
}

/** A date may have commas of its own, after its weekday or its day, so it ends only at one that no digit follows. */
function expiriesIn(directives: string): number[] {
  const values = directives.matchAll(
    /unavailable[_-]after\s{0,9}:\s{0,9}(?:[a-z]{3,9}day,|[a-z]{3},)?((?:[^,;]|, ?(?=\d)){1,64})/g,
  );
  return [...values].flatMap(
    ([, value]) => parseDate(value.replace(/ (?:no[a-z]+|index|follow|max-).*/, '').toUpperCase()) ?? [],
  );
}

/** Returns the directives that apply to this crawler. In a header, `name:` addresses all that follows to that agent. */
function addressedToUs(line: string): string[] {
  let ours = true;
  return line.split(',').flatMap((item) => {
    const [, name, rest] = /^\s*([a-z][\w.*-]*)\s*:(.*)/.exec(item) ?? [];
    if (name === undefined || WITH_VALUE.test(name)) return ours ? [item] : [];
    ours = name === AGENT || name === 'robots';
    return ours ? [rest] : [];
  });
}
