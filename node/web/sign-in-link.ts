import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

export const LINK_LIFETIME_MS = 3_600_000;

/** Makes a link that signs one browser in within an hour. Its code proves knowledge of the token, yet hides it. */
export function signInLink(origin: string, token: string, now: number = Date.now()): string {
  const claim = `${Math.ceil((now + LINK_LIFETIME_MS) / 1000).toString(36)}.${randomBytes(3).toString('hex')}`;
  return `${origin}/sign-in?code=${claim}.${signature(token, claim)}`;
}

/** Returns the time at which a link's code expires, or undefined if it was not made with this token. */
export function expiryOf(code: string, token: string): number | undefined {
  const [, claim, seconds, given] = /^(([\da-z]{1,10})\.[\da-f]{6})\.([\da-f]{32})$/.exec(code) ?? [];
  if (claim === undefined || !timingSafeEqual(Buffer.from(given), Buffer.from(signature(token, claim))))
    return undefined;
  return parseInt(seconds, 36) * 1000;
}

function signature(token: string, claim: string): string {
  return createHmac('sha256', token).update(`sign-in ${claim}`).digest('hex').slice(0, 32);
}
