import { pathOf } from '../url/url.js';

/** A wall is what a site serves in place of a page that it will not or cannot show now. It says nothing about the page. */
const WALLS = {
  challenge: 'a bot challenge',
  captcha: 'a captcha',
  login: 'a login form',
  consent: 'a request for consent',
  denial: 'a notice that access is denied',
  maintenance: 'a maintenance notice',
  /** This one is known by the crawler, which compares a host's pages, and not by its words. */
  notice: 'one short notice in place of different pages',
};

export type WallKind = keyof typeof WALLS;
export const WALL_KINDS = Object.keys(WALLS) as [WallKind, ...WallKind[]];

const ADDRESSES: [WallKind, RegExp][] = [
  ['challenge', /^(?:challenge|bot-?check|sgcaptcha|cdn-cgi|sorry)$/],
  ['captcha', /^(?:show|validate)?captcha(?:-delivery)?$/],
  ['login', /^(?:(?:wp-|service)?log[-_]?[io]n|sign[-_]?in|sso|authorize)$/],
  ['consent', /^(?:collect|cookie-?)?consent$/],
  ['denial', /^(?:access-?denied|blocked)$/],
  ['maintenance', /^(?:maintenance|wartung)$/],
];

/** Returns the sentence that is recorded for a URL, and that `why` shows. */
export function wallReason(wall: WallKind, status = 200): string {
  return `a wall: ${WALLS[wall]}${status === 200 ? '' : ` (status ${status})`}`;
}

/** Some services that challenge or block visitors say so in a header. */
export function wallInHeaders(headers: Record<string, string>): WallKind | undefined {
  const action = headers['cf-mitigated'] ?? headers['x-amzn-waf-action'] ?? headers['x-vercel-mitigated'];
  switch ((action ?? headers['sg-captcha'])?.trim().toLowerCase()) {
    case 'challenge':
      return 'challenge';
    case 'captcha':
      return 'captcha';
    case 'block':
    case 'deny':
      return 'denial';
    default:
      return undefined;
  }
}

/** Guesses from the first label of the host and the last part of the path. This is weak evidence. */
export function wallAtAddress(url: string): WallKind | undefined {
  const last = pathOf(url).split('?', 1)[0].split('/').findLast(Boolean) ?? '';
  const names = [new URL(url).hostname, last.toLowerCase()].map((name) => name.split('.', 1)[0]);
  return ADDRESSES.find(([, pattern]) => names.some((name) => pattern.test(name)))?.[0];
}

/** Guesses whether a redirect whose target cannot be seen leads to a wall. */
export function wallBehindRedirect(from: string, to: string): WallKind | undefined {
  return wallAtAddress(from) === undefined ? wallAtAddress(to) : undefined;
}
