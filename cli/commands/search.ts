import type { SearchRequest } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { describeReindexing, describeStaleness } from '../client/waiting.js';
import { LITERAL_MARK } from '../terminal/arguments.js';
import { note, print, printResult } from '../terminal/output.js';
import { answerLines, verificationWarnings } from '../terminal/search-answer.js';

export function search(invocation: Invocation, words: string[], options: Omit<SearchRequest, 'query'>): Promise<void> {
  const { limit, offset, match, view, plan, explain, verify, local } = options;
  const query = words.join(' ').replaceAll(LITERAL_MARK, '');
  const omitted = { meaning: options.meaning && undefined, rerank: options.rerank && undefined };
  return withNode(invocation, 'read', async (client) => {
    const answer = await client.search({ query, limit, offset, match, view, plan, explain, verify, local, ...omitted });
    printResult(invocation.json, answer, answerLines(answer, offset ?? 0));
    for (const warning of verificationWarnings(answer)) note(warning);
    if (answer.meaning?.notice !== undefined) note(`note: ${answer.meaning.notice}`);
    if (answer.stale)
      note(`warning: this answer may be stale: ${describeStaleness(answer.stale)}; see "rookery status"`);
    const { answered, of } = answer.coverage;
    if (answered < of) {
      const others = local ? '--local asks no peer' : '"rookery status" shows who is missing or must upgrade';
      const why = answer.reindexing ? `this node is ${describeReindexing(answer.reindexing)}` : others;
      note(`warning: this answer is partial, from ${answered} of ${of} partitions; ${why}`);
    } else if (answer.total === 0 && !answer.stale && !invocation.json) {
      const { pages } = await client.status();
      if (pages.swarm + pages.local > 0) return;
      print('Nothing is indexed yet. Add a site with "rookery crawl URL", or join a swarm with "rookery join INVITE".');
    }
  });
}
