import type { Client, SearchAnswer, SearchRequest } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { describeReindexing, describeStaleness } from '../client/waiting.js';
import { LITERAL_MARK } from '../terminal/arguments.js';
import { wrongUsage } from '../terminal/failure.js';
import { note, print, printResult } from '../terminal/output.js';
import { answerLines, fusedLines, verificationWarnings } from '../terminal/search-answer.js';

export function search(invocation: Invocation, words: string[], options: Omit<SearchRequest, 'query'>): Promise<void> {
  const { limit, offset, match, topic, plan, explain, verify, local, sources, wait } = options;
  const view = options.view ?? (topic === undefined ? undefined : 'topics');
  if (wait !== undefined && !sources) throw wrongUsage('--wait is for the sources; add --sources');
  const query = words.join(' ').replaceAll(LITERAL_MARK, '');
  const omitted = { meaning: options.meaning && undefined, rerank: options.rerank && undefined };
  return withNode(invocation, 'read', async (client) => {
    const request = { query, limit, offset, match, view, topic, plan, explain, verify, local, ...omitted };
    const answer = await (sources && !invocation.json && !offset && (view ?? 'pages') === 'pages'
      ? printSwarmFirst(client, request, wait)
      : client.search({ ...request, sources, wait }).then((whole) => {
          printResult(invocation.json, whole, answerLines(whole, offset ?? 0, topic));
          return whole;
        }));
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

/** Prints the swarm's results as soon as they are there, and then the list that the sources make of them. */
async function printSwarmFirst(
  client: Client,
  request: Parameters<Client['search']>[0],
  wait: number | undefined,
): Promise<SearchAnswer> {
  const [own, fused] = await Promise.all([
    client.search(request).then((answer) => {
      print(...answerLines(answer, 0));
      return answer;
    }),
    client.search({ ...request, sources: true, wait }),
  ]);
  print(...fusedLines(fused, own));
  return fused;
}
