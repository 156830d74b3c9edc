/** The product token: the start of the User-Agent, and the name that robots rules address. */
export const AGENT = 'rookery';

export interface Directives {
  noindex: boolean;
  nofollow: boolean;
  noarchive: boolean;
  nosnippet: boolean;
}

/** Directives that take a value after a colon, and so look like the name of an agent. */
const WITH_VALUE = /^(?:max-[a-z-]+|unavailable_after)$/;

/** Joins the X-Robots-Tag headers and the contents of the robots meta tags. The strictest word holds. */
export function directivesOf(header: string | undefined, tags: string[]): Directives {
  const lists = [...(header?.toLowerCase().split('\n').flatMap(addressedToUs) ?? []), ...tags];
  const words = new Set(
    lists.flatMap((list) =>
      list
        .toLowerCase()
        .replace(/ ?: ?/g, ':')
        .split(/[\s,;]+/),
    ),
  );
  return {
    noindex: words.has('noindex') || words.has('none'),
    nofollow: words.has('nofollow') || words.has('none'),
    noarchive: words.has('noarchive') || words.has('nocache'),
    nosnippet: words.has('nosnippet') || words.has('max-snippet:0'),
  };
}

/** In a header, `name:` addresses all that follows to that agent. */
function addressedToUs(line: string): string[] {
  let ours = true;
  return line.split(',').flatMap((item) => {
    const [, name, rest] = /^\s*([a-z][\w.*-]*)\s*:(.*)/.exec(item) ?? [];
    if (name === undefined || WITH_VALUE.test(name)) return ours ? [item] : [];
    ours = name === AGENT || name === 'robots';
    return ours ? [rest] : [];
  });
}
