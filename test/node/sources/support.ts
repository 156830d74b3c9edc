import { onTestFinished } from 'vitest';
import { json } from '../../support/apps.js';
import { plain, type Reply, type Route, type Site, startSite } from '../../support/site.js';

export async function serve(routes: Record<string, Route>): Promise<Site> {
  const site = await startSite(routes);
  onTestFinished(() => site.close());
  return site;
}

export function description(...urls: string[]): Route {
  const namespace = 'xmlns="http://a9.com/-/spec/opensearch/1.1/"';
  const xml = `<OpenSearchDescription ${namespace}><ShortName>Parish Library</ShortName>${urls.join('')}</OpenSearchDescription>`;
  return plain(`<?xml version="1.0"?>${xml}`, 'application/opensearchdescription+xml');
}

export function results(...pages: { url: string; title?: string; snippet?: string }[]): Reply {
  return json({ results: pages });
}

/** Serves what `source add` needs of a rookery node. `routes['*']` answers the searches, and may be changed later. */
export function serveEngine(answer: Route = results()): Promise<Site> {
  return serve({ '/': 'Search', '/api/v1/health': json({ peerId: 'another' }), '*': answer });
}
