import type { SearchRequest } from '../../node/mod.js';
import { answerLines, verificationWarnings } from '../answer.js';
import { type Invocation, withNode } from '../connect.js';
import { note, print, printJson } from '../terminal.js';

export function search(invocation: Invocation, query: string, options: Omit<SearchRequest, 'query'>): Promise<void> {
  const { limit, offset, match, view, plan, explain, verify, local } = options;
  return withNode(invocation, 'read', async (client) => {
    const answer = await client.search({ query, limit, offset, match, view, plan, explain, verify, local });
    if (invocation.json) printJson(answer);
    else print(...answerLines(answer, offset ?? 0));
    for (const warning of verificationWarnings(answer)) note(warning);
    const { answered, of } = answer.coverage;
    if (answered < of) {
      const why = local ? '--local asks no peer' : '"rookery peers" shows who is missing';
      note(`warning: this answer is partial, from ${answered} of ${of} partitions; ${why}`);
    } else if (answer.total === 0 && !invocation.json) {
      const { pages } = await client.status();
      if (pages.swarm + pages.local > 0) return;
      print('Nothing is indexed yet. Add a site with "rookery crawl URL", or join a swarm with "rookery join INVITE".');
    }
  });
}
