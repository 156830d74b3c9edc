import type { Node } from '../assembly/node.js';
import type { Explanation } from '../crawling/contract.js';
import { readFileAddress } from '../runtime/file-url.js';
import type { PageLinkInfo } from '../search/coordinator/graph.js';

export interface UrlExplanation extends Explanation {
  standing?: PageLinkInfo;
  /** While link analysis is behind the pages, this says whether the in-links may yet change, or only the PageRank. */
  counting?: 'links' | 'rank';
}

/** Says why a URL or a file is indexed or not. For an indexed page it adds the PageRank and the best links to it. */
export async function explainUrl(
  node: Pick<Node, 'crawling' | 'searcher' | 'observer' | 'folders'>,
  url: string,
): Promise<UrlExplanation> {
  const file = readFileAddress(url.trim());
  if (file !== undefined) return { ...(await node.folders.explain(file)), private: true };
  const found = await node.crawling.why(url);
  if (!found.indexed) return found;
  // The status is read first, so that links that were counted in between are not taken for final.
  const { pending } = await node.observer.status();
  const standing = await node.searcher.linkInfo(found.url, found.private ? 'private' : 'shared');
  const counting = pending.includes('anchors') ? 'links' : pending.includes('ranking') ? 'rank' : undefined;
  return { ...found, standing, counting };
}
