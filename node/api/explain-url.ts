import type { Node } from '../assembly/node.js';
import type { Explanation } from '../crawling/contract.js';
import type { PageLinkInfo } from '../search/coordinator/graph.js';

export type UrlExplanation = Explanation & { standing?: PageLinkInfo };

/** Says why a URL is indexed or not. For an indexed page it adds the PageRank and the best links to it. */
export async function explainUrl(node: Pick<Node, 'crawling' | 'searcher'>, url: string): Promise<UrlExplanation> {
  const found = await node.crawling.why(url);
  if (!found.indexed) return found;
  return { ...found, standing: await node.searcher.linkInfo(found.url, found.private ? 'private' : 'shared') };
}
