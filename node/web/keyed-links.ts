// A browser without scripts has no store that is private to one port. It carries the session's key in its URLs.

export const KEY_PARAMETER = 'session';

export function pathWithKey(path: string, key: string, separator = '&'): string {
  return path.replace(/^[^#]*/, (start) => `${start}${start.includes('?') ? separator : '?'}${KEY_PARAMETER}=${key}`);
}

/** Adds the key to a redirect, or to a page's links and forms, wherever they lead to this node. */
export async function responseWithKey(response: Response, key: string): Promise<Response> {
  const location = response.headers.get('location');
  if (location?.startsWith('/')) response.headers.set('location', pathWithKey(location, key));
  if (!response.headers.get('content-type')?.startsWith('text/html')) return response;
  // All text in a page has its angle brackets and quotes escaped, so these patterns match only the node's own tags.
  const page = (await response.text())
    .replace(
      /(<(?:a|form)\s(?:[^>]*\s)?(?:href|action)=")(\/(?![/\\])[^"]*)/g,
      (_, start: string, path: string) => start + pathWithKey(path, key, '&amp;'),
    )
    // A GET form replaces the query of its action with its fields.
    .replace(
      /<form\s(?![^>]*method="post")[^>]*>/g,
      `$&<input type="hidden" name="${KEY_PARAMETER}" value="${key}" />`,
    );
  return new Response(page, response);
}
