import type { OutgoingHttpHeaders } from 'node:http';
import { type FetchedResource, readResource } from '../../../crawl/mod.js';
import { loopbackFetcher, serve } from '../fetch/loopback.js';

/** The origin that served documents appear to have. */
export const H = 'http://site.test';

interface Options extends Pick<FetchedResource, 'listing' | 'selectors'> {
  path?: string;
  /** '' sends no Content-Type. */
  type?: string;
  headers?: OutgoingHttpHeaders;
}

/** Serves a body over HTTP, fetches it and reads it. */
export async function readServed(body: string | Uint8Array, options: Options = {}) {
  const { path = '/a/b/c', type = 'text/html', headers, listing, selectors } = options;
  const { origin } = await serve((_, response) =>
    response.writeHead(200, { ...(type === '' ? {} : { 'content-type': type }), ...headers }).end(body),
  );
  const outcome = await loopbackFetcher().fetch({ url: origin + path, trust: 'own', anyType: listing });
  if (outcome.kind !== 'response') throw new Error(outcome.reason);
  return readResource({ url: H + path, headers: outcome.headers, body: outcome.body, listing, selectors });
}

export async function pageOf(body: string | Uint8Array, options?: Options) {
  const reading = await readServed(body, options);
  if (reading.kind !== 'page') throw new Error(`not a page: ${JSON.stringify(reading)}`);
  return { ...reading, ...reading.page };
}
