/** Archived pages whose site is unknown get hosts under this name. None under `.invalid` exists, so they are never fetched or shared. */
export const PLACEHOLDER_DOMAIN = 'zim.invalid';

/** Tells whether a page can be read only as its stored copy. */
export function isPlaceholder(url: string): boolean {
  return url.split('/', 3).at(2)?.endsWith(`.${PLACEHOLDER_DOMAIN}`) === true;
}
