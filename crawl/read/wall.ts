import type { Page } from './page.js';
import type { FetchedResource, ReadResult } from './resource.js';
import { htmlEvidence, MAX_WALL_PROSE, plainEvidence, type WallEvidence } from './wall-evidence.js';
import { wallAtAddress, type WallKind } from './wall-kinds.js';
import * as says from './wall-phrases.js';

// These are lengths of prose, in characters. The weaker the evidence is, the less else the page may say.
const A_SENTENCE = 160;
const A_NOTICE = 320;
const A_LONG_NOTICE = 700;
/** A page with more links than this in its content is an index. */
const MAX_LINKS = 12;
const MIN_MENU = 2;

/** These occur only in the challenges themselves, and not in the scripts that the same services add to every page. */
const CHALLENGE_CODE =
  /_cf_chl_opt|cf-browser-verification|cf-challenge-running|challenge-platform\/h\/\w+\/orchestrate|captcha-delivery\.com\/|px-captcha|_incapsula_resource\?(?:cwudnsai|swudnsai|xinfo)|anubis_challenge|gokuprops|sgcaptcha|ddos-guard\/js-challenge|sucuri_cloudproxy_js|sec-if-cpt-container|bm-verify=/;
const QUOTED = /"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」|(?<![\p{L}])['‘][^'‘]*'(?![\p{L}])/gu;
const TITLE_SEPARATOR = / [-–—|·:] |[|:]/u;
const WIDE = /[\u3040-\u9fff\uac00-\ud7af]/gu;

/** Returns a wall in place of a page that is one. `text` is the decoded body, of which `read` was made. */
export function withWalls(read: ReadResult, text: string, resource: FetchedResource): ReadResult {
  const found = read.kind === 'page' ? read : undefined;
  if (found ? isTooLong(found.page) : read.kind !== 'redirect') return read;
  const { type = 'html', links = [], text: content = '' } = found?.page ?? {};
  // The body is read anew, since the content lacks the forms, and a job's selectors may have dropped all of it.
  const evidence = type === 'html' ? htmlEvidence(text) : type === 'txt' ? plainEvidence(content) : undefined;
  const wall = evidence && wallOf(evidence, resource, found?.noindex ?? false);
  if (wall === undefined) return read;
  // A site whose front page is a login form may link to its public pages from there.
  return { kind: 'wall', wall, links: wall === 'login' && !found?.nofollow ? links.map(({ url }) => url) : [] };
}

/** Links are no prose, so only a text of long paragraphs is known to be too long at the limit itself. */
function isTooLong({ text, blocks = [] }: Page): boolean {
  if (text.length > 2 * MAX_WALL_PROSE) return true;
  const lengths = blocks.map(({ kind, start, end }) => (kind === 'paragraph' ? end - start : 0));
  return lengths.reduce((sum, length) => sum + (length > A_SENTENCE ? length : 0), 0) > MAX_WALL_PROSE;
}

/**
 * Names the wall that a short page is, whatever its status, and whether or not it says `noindex`.
 * - A challenge has a marker of a known service, a script that sets a cookie and reloads, or its words.
 * - A captcha has no other field, and a few sentences at most. A contact form is a page.
 * - A login has a password field with little else, or a demand to log in.
 * - A request for consent has a button that accepts cookies, and its title, address or only heading is about consent.
 * - A denial and a maintenance notice are known by their words. An announcement of later work is a page.
 */
function wallOf(page: WallEvidence, resource: FetchedResource, noindex: boolean): WallKind | undefined {
  if (CHALLENGE_CODE.test(page.code)) return 'challenge';
  const { url, headers, status = 200 } = resource;
  const isGone = status === 404 || status === 410;
  if (isGone && says.NOT_FOUND.test(`${page.headlines.join(' ')} ${page.prose}`)) return undefined;
  const isError = status !== 200 && !isGone;
  if ((page.isDocument || page.links > MAX_LINKS) && !isError) return undefined;
  const words = new PageWords(page, isError || noindex || 'retry-after' in headers, wallAtAddress(url));
  const wall = challengeOf(page, words) ?? maintenanceOf(words);
  // The page for a wrong address often has a login box, or says that the visitor may lack a right.
  if (wall !== undefined || isGone) return wall;
  if (isLogin(page, words)) return 'login';
  if (isConsent(page, words)) return 'consent';
  const mayBeLong = isError || says.INCIDENT.test(page.prose);
  return words.isTitled(says.DENIAL, mayBeLong ? A_LONG_NOTICE : A_SENTENCE) || words.opensWith(says.DENIAL, A_SENTENCE)
    ? 'denial'
    : undefined;
}

/** Tells what a page says in its own voice. Words in quotation marks are only mentioned, so they do not count. */
class PageWords {
  /** A character of Chinese, Japanese or Korean counts as three, and one of a sidebar or footer as a quarter. */
  readonly length: number;
  readonly prose: string;
  /** These are the parts of the title and the first headings, without closing punctuation. */
  readonly headlines: string[];

  constructor(
    page: WallEvidence,
    /** The status or a directive shows that this is not an ordinary page, so it may say twice as much. */
    readonly isMarked: boolean,
    readonly address: WallKind | undefined,
  ) {
    this.length = page.prose.length + 2 * (page.prose.match(WIDE)?.length ?? 0) + page.asideProse / 4;
    this.prose = page.prose.replace(QUOTED, '');
    this.headlines = page.headlines
      .flatMap((headline) => headline.split(TITLE_SEPARATOR))
      .map((part) => part.replace(/[.!…。]{1,3}$/u, '').trim());
  }

  isWithin(limit: number): boolean {
    return this.length <= (this.isMarked ? 2 * limit : limit);
  }

  /** The phrase must be about half of a headline, which it is not in that of an article on the subject. */
  isTitled(phrase: RegExp, limit: number): boolean {
    const isMostly = (part: string): boolean =>
      (ownWords(part.replace(QUOTED, ''), phrase)?.[0].length ?? 0) > 0.45 * part.length;
    return this.isWithin(limit) && this.headlines.some(isMostly);
  }

  opensWith(phrase: RegExp, limit: number): boolean {
    const found = this.isWithin(limit) ? ownWords(this.prose, phrase) : undefined;
    return found !== undefined && (found.index < 100 || this.isMarked);
  }
}

/** Finds a phrase, unless it is part of a longer sentence that tells of it. */
function ownWords(text: string, phrase: RegExp): RegExpExecArray | undefined {
  const found = phrase.exec(text);
  if (found === null) return undefined;
  const lead = text
    .slice(0, found.index)
    .split(/[.!?¶。]\s/u)
    .at(-1)!;
  const isReported =
    says.REPORTING.test(lead) || (lead.trim().split(' ').length > 4 && !says.SPEAKER.test(` ${lead} `));
  return isReported ? undefined : found;
}

function challengeOf(page: WallEvidence, words: PageWords): WallKind | undefined {
  const isBare = page.passwords + page.otherFields === 0;
  if (page.hasCaptcha && isBare && words.isWithin(A_NOTICE)) return 'captcha';
  const isActive = page.hasScript || page.hasForm || words.isMarked;
  // A challenge is served before the site, so it lacks the site's menu. Under one, a title or a script proves nothing.
  const isInSite = page.menuLinks >= MIN_MENU && !words.isMarked && !page.hasCaptcha;
  const isSaid =
    (!isInSite && words.isTitled(says.CHALLENGE, isActive ? A_LONG_NOTICE : A_NOTICE)) ||
    (page.passwords === 0 &&
      (isBare || !page.hasCaptcha) &&
      words.opensWith(says.CHALLENGE, isActive && !isInSite ? A_NOTICE : A_SENTENCE)) ||
    (isActive && words.isTitled(says.CHALLENGE_TITLE, A_SENTENCE));
  if (isSaid) return page.hasCaptcha ? 'captcha' : 'challenge';
  // In any language, a script that sets a cookie and loads the page again is a test of the browser.
  const reloads = /document\.cookie\s*=/.test(page.code) && /location\.reload\(/.test(page.code);
  return reloads && !isInSite && page.links <= 1 && words.isWithin(A_SENTENCE) ? 'challenge' : undefined;
}

function maintenanceOf(words: PageWords): WallKind | undefined {
  if (words.isTitled(says.MAINTENANCE, A_LONG_NOTICE) || words.opensWith(says.MAINTENANCE, A_NOTICE)) {
    return 'maintenance';
  }
  const isHeaded = words.headlines.some((part) => says.MAINTENANCE_TITLE.test(part));
  if (isHeaded && words.isWithin(A_NOTICE) && says.AT_WORK.test(words.prose)) return 'maintenance';
  const isOnTopic = isHeaded || says.MAINTENANCE_TOPIC.test(`${words.headlines.join(' ')} ${words.prose}`);
  const isTemporary = says.COME_BACK.test(words.prose) && words.isWithin(A_NOTICE);
  return isTemporary && (isOnTopic || words.address === 'maintenance') ? 'maintenance' : undefined;
}

function isLogin(page: WallEvidence, words: PageWords): boolean {
  const isNamed = words.headlines.some((part) => says.LOGIN.test(part) && part.length < 40);
  if (page.passwords === 0) {
    // Single sign-on asks for the name first, or has only a button.
    const hasControl = page.otherFields === 1 || says.LOGIN.test(page.buttons);
    const asksForName = isNamed && hasControl && words.isWithin(A_SENTENCE);
    return (
      asksForName || words.isTitled(says.LOGIN_DEMAND, A_NOTICE) || words.opensWith(says.LOGIN_DEMAND, A_SENTENCE / 2)
    );
  }
  // A login box has a heading of its own, so only the title tells that the whole page is for logging in.
  const isWholePage = page.headlines[0]?.split(TITLE_SEPARATOR).some((part) => says.LOGIN.test(part.trim()));
  if ((isNamed && isWholePage) || words.address === 'login') return words.isWithin(A_LONG_NOTICE);
  const limit = words.isMarked ? A_NOTICE : A_SENTENCE * 0.75;
  return (!page.hasTextApart && words.length - page.formProse <= limit) || words.opensWith(says.LOGIN_DEMAND, A_NOTICE);
}

/** A banner lies beside a page's own title and text. A wall has nothing else. */
function isConsent(page: WallEvidence, words: PageWords): boolean {
  if (!says.ACCEPT.test(page.buttons) || !says.CONSENT_TOPIC.test(page.prose)) return false;
  if (words.address === 'consent' || words.opensWith(says.CONSENT_DEMAND, A_SENTENCE)) return true;
  const [title = '', heading = title] = page.headlines;
  if (says.CONSENT.test(title)) return true;
  const isAlone = page.prose.indexOf(heading) < 20 && page.prose.length - page.proseBeforeButton < 20;
  return says.CONSENT.test(heading) && page.headlines.length <= 2 && isAlone && !/banner|cookie-?bar/.test(page.code);
}
