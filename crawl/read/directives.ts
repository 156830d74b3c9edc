/** This product token starts the User-Agent header, and is the name that robots rules address. */
export const AGENT = 'rookery';

export interface RobotsDirectives {
  noindex: boolean;
  nofollow: boolean;
  noarchive: boolean;
  nosnippet: boolean;
}

/** These directives take a value after a colon, and so look like the name of an agent. */
const WITH_VALUE = /^(?:max-[a-z-]+|unavailable_after)$/;

/** Combines the X-Robots-Tag headers with the robots meta tags. The strictest directive wins. */
export function directivesOf(header: string | undefined, tags: string[]): RobotsDirectives {
  const lists = [...(header?.toLowerCase().split('\n').flatMap(addressedToUs) ?? []), ...tags];
  const joined = lists.join(',').toLowerCase();
  const words = new Set(joined.replace(/ ?: ?/g, ':').split(/[\s,;]+/));
  return {
    noindex: words.has('noindex') || words.has('none'),
    nofollow: words.has('nofollow') || words.has('none'),
    noarchive: words.has('noarchive') || words.has('nocache'),
    nosnippet: words.has('nosnippet') || words.has('max-snippet:0'),
  };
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
