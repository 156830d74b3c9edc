import type { Node } from '../../../node/assembly/node.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { documentId, type JudgedQuery } from '../eval/collections.js';

/** `node` holds the whole collection that lies in `folder`. */
export type Measurement = (given: {
  node: Node;
  folder: string;
  queries: JudgedQuery[];
  scratch: string;
}) => Promise<Record<string, number>>;

/** Returns the ids of the documents that the operator would be shown. */
export async function shownIds(node: Node, query: string, more: Partial<SearchRequest> = {}): Promise<string[]> {
  return (await node.metasearch.search({ query, private: true, ...more })).results.map(({ url }) => documentId(url));
}
