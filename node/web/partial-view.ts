import type { SearchAnswer } from '../search/coordinator/answer.js';
import { warning } from './layout.js';
import { count, figure, html, type HtmlPart } from './markup.js';

export function reindexingText({ done, total }: NonNullable<SearchAnswer['reindexing']>): string {
  return `This node is building its index again, and has done ${figure(done)} of ${count(total, 'page')}`;
}

/** Warns that an answer may lack pages, and says why. It shows nothing for a complete answer. */
export function partialWarning(answer: SearchAnswer): HtmlPart {
  if (answer.stale === undefined) return coverageWarning(answer);
  const since = `${answer.stale.since.slice(0, 19).replace('T', ' ')} UTC`;
  const stale = warning(`This answer may be stale: this node has been cut off from its swarm since ${since}`);
  return html`${stale}${coverageWarning(answer)}`;
}

function coverageWarning({ coverage: { answered, of }, reindexing }: SearchAnswer): HtmlPart {
  if (answered === of) return undefined;
  if (reindexing)
    return warning(`This answer is partial. ${reindexingText(reindexing)}. Try again when it has finished`);
  const cause =
    'The members that hold the rest are away, run another version of rookery, or are building their index again';
  return warning(`This answer is partial: ${answered} of ${of} partitions answered, so pages may be missing. ${cause}`);
}
