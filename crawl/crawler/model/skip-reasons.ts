/** One row of a job's account. */
export interface SkipReason {
  /** Matches the sentence that the crawler records for a URL, and that `why` shows. */
  pattern: RegExp;
  /** The words that follow the count, whether that is one or many. */
  label: string;
  /** The flag that would change the outcome. It is one of `crawl`, unless it starts with another command. */
  flag?: string;
  /** What went wrong with a seed, in plain words. Without it, the recorded sentence is shown. */
  cause?: string;
  /** What to do about a seed that failed for this reason. */
  advice?: string;
}

const LATER = 'try again later';

/**
 * The reasons why a URL gives no page. The first row that matches a recorded sentence counts it. A pattern is anchored
 * at the start, since the rest of a sentence may quote a site. The keys appear in the API and on the wire.
 */
const TABLE = {
  scope: { pattern: /^outside the job's scope/, label: 'outside the scope', flag: '--scope host' },
  'other-site': { pattern: /^on another site/, label: 'on other sites', flag: '--scope domain or web' },
  depth: { pattern: /^deeper than/, label: 'too many links from a seed', flag: '--depth' },
  excluded: { pattern: /^excluded by the pattern/, label: 'excluded by a pattern', flag: '--exclude' },
  'not-included': { pattern: /^matches none of/, label: 'not included by a pattern', flag: '--include' },
  robots: {
    pattern: /^robots\.txt forbids/,
    label: 'forbidden by robots.txt',
    advice: 'ask the site\'s owner to allow the agent "rookery", or import a copy of the pages',
  },
  expired: {
    pattern: /^it is marked unavailable_after/,
    label: 'past the date in unavailable_after',
    advice: "only the site's owner can change that; start from another page",
  },
  noindex: {
    pattern: /^it is marked /,
    label: 'marked noindex',
    advice: "only the site's owner can change that; start from another page",
  },
  copy: { pattern: /^a copy of/, label: 'the same as another page' },
  redirect: { pattern: /^a redirect to|^it redirects (?:temporarily|to an address)/, label: 'redirected' },
  listing: { pattern: /^a sitemap or feed/, label: 'read as a sitemap or feed' },
  'off-topic': {
    pattern: /^it is off the job's topic/,
    label: 'off the topic',
    advice: 'start from a page that leads to the topic, or describe the topic in the words of its pages',
  },
  'far-from-topic': { pattern: /^too many pages off the topic/, label: 'too many links from a page on the topic' },
  'result-list': { pattern: /^a list of results/, label: 'read as the result list of a form' },
  'form-not-sent': {
    pattern: /^a form that was not sent/,
    label: 'with a form that may do more than search, which was not sent',
  },
  'form-budget': { pattern: /^its form has been sent/, label: "past a form's budget", flag: '--form-budget' },
  'needs-scripts': {
    pattern: /^it has no text: the page needs scripts/,
    label: 'empty without scripts',
    flag: '--render',
    advice: 'crawl it with --render',
  },
  'render-declined': {
    pattern: /^it needs scripts, and was not rendered: the member/,
    label: 'empty without scripts, at a member that would not render them',
    flag: '--private, or start --render-for all on that member',
    advice: 'crawl it with --private, or ask that member to start with --render-for all',
  },
  'no-browser': {
    pattern: /^it needs scripts, and was not rendered/,
    label: 'empty without scripts, at a node with no working browser',
    flag: 'start --browser',
    advice: 'install Chromium on the member that crawls the host, or crawl it with --private',
  },
  'render-failed': {
    pattern: /^it could not be rendered/,
    label: 'not readable even in a browser',
    advice: 'start from another page, or import a copy of the pages',
  },
  empty: { pattern: /^it has no text/, label: 'without text', advice: 'check --keep and --drop, if you gave them' },
  type: {
    pattern: /^its (?:type|content encoding), |^it is (?:binary data|an old Office file|a zip archive)/,
    label: 'of a type that is not read',
    advice: 'start from a page that links to documents',
  },
  'too-large': {
    pattern: /^it is larger than|^reading it took more than/,
    label: 'too large',
    advice: 'start from another page',
  },
  trap: { pattern: /^a trap|^its redirects never end/, label: 'in a crawler trap' },
  challenge: {
    pattern: /^a wall: a (?:bot challenge|captcha)/,
    label: 'behind a bot challenge or captcha',
    advice: "rookery solves none; ask the site's owner to let it in, or import a copy of the pages",
  },
  login: {
    pattern: /^a wall: a login form/,
    label: 'behind a login form',
    flag: 'start --credentials',
    advice: 'if the site takes a token or a password in a header, start the node with --credentials FILE',
  },
  maintenance: { pattern: /^a wall: a maintenance/, label: 'behind a maintenance notice', advice: LATER },
  wall: {
    pattern: /^a wall/,
    label: 'behind a notice that is shown in place of the page',
    advice: "rookery evades no block; ask the site's owner to let it in, or try again later",
  },
  'not-found': {
    pattern: /^status 4(?:04|10)|^a soft 404/,
    label: 'not found',
    cause: 'the site has no such page',
    advice: "check the address, or start from the site's front page",
  },
  unauthorized: {
    pattern: /^status 401/,
    label: 'in need of a password',
    flag: 'start --credentials',
    cause: 'the site wants a password, or did not accept the one given',
    advice: 'write the address like https://USER:PASSWORD@HOST/, or start the node with --credentials FILE',
  },
  forbidden: {
    pattern: /^status 4(?:03|51)/,
    label: 'refused by the site',
    cause: 'the site refuses this crawler',
    advice: "ask the site's owner to let it in; if you have an account there, start the node with --credentials FILE",
  },
  'rate-limited': {
    pattern: /^status 429/,
    label: 'refused as too many requests',
    flag: 'start --crawl-delay',
    cause: 'the site asks for fewer requests',
    advice: `${LATER}, with a longer --crawl-delay`,
  },
  'server-error': {
    pattern: /^status 5/,
    label: 'answered with a server error',
    cause: 'the site has a fault of its own',
    advice: LATER,
  },
  'unknown-host': {
    pattern: /^the name \S+ did not resolve/,
    label: 'on a host whose name is not known',
    cause: 'no host has that name',
    advice: "check its spelling, and this machine's network",
  },
  'closed-port': {
    pattern: /^the connection was refused/,
    label: 'on a port where nothing listens',
    cause: 'nothing listens on that port',
    advice: 'check the port, and that the server is running',
  },
  'no-answer': {
    pattern: /^(?:it|connecting) timed out|^there is no route|^status 408/,
    label: 'not answered',
    cause: 'the site did not answer',
    advice: `check that it opens in a browser on this machine, and whether you need --proxy, or ${LATER}`,
  },
  'http-error': { pattern: /^status /, label: 'answered with another status that gives no page' },
  certificate: {
    pattern: /^the TLS certificate/,
    label: 'with a certificate that is not trusted',
    flag: 'start --ca-file',
    cause: "the site's certificate is not trusted",
    advice: "check the host's name; if the site has its own authority, start the node with --ca-file FILE",
  },
  handshake: {
    pattern: /^the TLS handshake/,
    label: 'on a port that does not speak https',
    cause: 'the server does not speak https on that port',
    advice: 'check the port',
  },
  'cut-off': {
    pattern:
      /^the server (?:closed|reset) the connection|^the (?:\w+ )?body (?:was|is) cut off|^Response does not match/,
    label: 'cut off by the server',
    cause: 'the server gave no whole answer',
    advice: `check the port, or ${LATER}`,
  },
  'not-allowed': {
    pattern: /^refused: /,
    label: 'at an address that no member may crawl',
    flag: '--private, or start --allow-net',
    advice: 'crawl it with --private, or name the address that it leads to as a seed',
  },
  removed: { pattern: /^it was (?:removed|deleted)/, label: 'removed on request' },
  cancelled: { pattern: /^its job was cancelled/, label: 'dropped when the job was cancelled' },
  'host-limit': { pattern: /^the job has taken its/, label: "past the limit for one host's URLs" },
  'max-pages': { pattern: /^its job ended before its turn/, label: 'past the limit of pages', flag: '--max-pages' },
  waiting: { pattern: /^its host must wait/, label: 'put off until the site is ready' },
  unreadable: {
    pattern: /^it (?:could not be parsed|is neither)|^its gzip|^the (?:PDF|document) /,
    label: 'unreadable',
  },
  other: { pattern: /^/, label: 'left out for another reason' },
} satisfies Record<string, SkipReason>;

/** The sentences for a page that a job has read, and has not kept. */
export const UNKEPT_REASONS = {
  'off-topic': "it is off the job's topic",
  'result-list': 'a list of results, which only leads to records',
} as const;
export type UnkeptKind = keyof typeof UNKEPT_REASONS;

export type SkipKind = keyof typeof TABLE;
export const SKIP_REASONS: Record<SkipKind, SkipReason> = TABLE;
export const SKIP_KINDS = Object.keys(TABLE) as SkipKind[];

/** How many URLs one reason has kept out, with one of them and the sentence that was recorded for it. */
export interface SkipCount {
  reason: SkipKind;
  count: number;
  example?: string;
  detail?: string;
}

/** Returns the sentence without the words that only say at which step the fault was met. */
export function rootCauseOf(sentence: string): string {
  const direct = sentence.replace(/^it redirects to \S+: /, '').replace(/; backing off$/, '');
  return /^robots\.txt could not be fetched \((.*)\)$/s.exec(direct)?.[1] ?? direct;
}

export function skipKindOf(sentence: string): SkipKind {
  const cause = rootCauseOf(sentence);
  return SKIP_KINDS.find((kind) => TABLE[kind].pattern.test(cause)) ?? 'other';
}
