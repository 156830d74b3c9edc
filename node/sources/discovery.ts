import { originOf } from '../../crawl/mod.js';
import {
  ENGINE_KINDS,
  type EngineKind,
  type FetchedText,
  type ProbedSite,
  type SearchEndpoint,
  SourceFailure,
  TRIAL_QUERY,
} from './engines/engine.js';
import { ENGINES } from './engines/table.js';
import type { SourceClient } from './source-client.js';

const MAX_ENDPOINTS = 3;
const MAX_TEMPLATE_LENGTH = 2048;
const NO_ENGINE =
  'it is no rookery node, SearXNG, MediaWiki or YaCy, and has no OpenSearch description with RSS or Atom results';

/** Finds out which engine runs at an address, and tries a search. It throws `SourceFailure` if none works. */
export async function discover(
  client: SourceClient,
  url: string,
): Promise<{ kind: EngineKind; endpoint: SearchEndpoint }> {
  let refusal: SourceFailure | undefined;
  const page = await client.fetch(url, 'anywhere').catch((error: unknown): FetchedText => {
    // A server may refuse its front page to programs, and still serve its API.
    if (!(error instanceof SourceFailure) || error.status === undefined) throw error;
    refusal = error;
    return { url, text: '' };
  });
  const site: ProbedSite = {
    page,
    folders: foldersOf(page.url),
    tryFetch: (probed) =>
      client.fetch(probed, 'anywhere').catch((error: unknown) => {
        if (error instanceof SourceFailure) return undefined;
        throw error;
      }),
  };
  // A description that the operator names is what they want, whatever else runs on its host.
  const isDescription = /<(?:\w+:)?OpenSearchDescription\b/.test(page.text.slice(0, 2000));
  for (const kind of new Set<EngineKind>([...(isDescription ? (['opensearch'] as const) : []), ...ENGINE_KINDS])) {
    const endpoints = (await ENGINES[kind].detect(site)).filter(
      ({ template }) => template.length <= MAX_TEMPLATE_LENGTH,
    );
    if (endpoints.length > 0) return { kind, endpoint: await firstWorking(client, kind, endpoints) };
  }
  throw refusal ?? new SourceFailure(NO_ENGINE);
}

/** The address may name the engine's folder with or without a slash, or any page of the engine. */
function foldersOf(url: string): string[] {
  const [path] = url.split(/[?#]/);
  const itself = /\/[^./]+$/.test(path.slice(originOf(url).length)) ? [`${path}/`] : [];
  return [...new Set([...itself, new URL('.', url).href, new URL('/', url).href])];
}

async function firstWorking(
  client: SourceClient,
  kind: EngineKind,
  endpoints: SearchEndpoint[],
): Promise<SearchEndpoint> {
  const failures: SourceFailure[] = [];
  for (const endpoint of endpoints.slice(0, MAX_ENDPOINTS)) {
    try {
      await client.search(kind, endpoint, TRIAL_QUERY);
      return endpoint;
    } catch (error) {
      if (!(error instanceof SourceFailure)) throw error;
      failures.push(error);
    }
  }
  const [{ message, status }] = failures;
  const advice = status === 403 ? ENGINES[kind].whenForbidden : undefined;
  throw new SourceFailure(`a search of this ${kind} source failed: ${message}${advice ? `; ${advice}` : ''}`);
}
