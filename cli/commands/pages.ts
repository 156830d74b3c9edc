import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { shownAddress, type UrlExplanation } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { clean, count, printResult } from '../terminal/output.js';

/** Writes get this long to reach their replicas before a temporary node stops. The rest stay queued on disk. */
const DELIVERY_MS = 10_000;

export function why(invocation: Invocation, typed: string): Promise<void> {
  // A directory may well be named after a site, as a mirror of it is, so a path that starts like a host is a URL.
  const isPath =
    /^\.\.?\//.test(typed) || (!/^[^/]*[.:][^/]*\//.test(typed) && existsSync(typed) && statSync(typed).isFile());
  const url = isPath ? resolve(typed) : typed;
  return withNode(invocation, 'read', async (client) => {
    const found = await client.why(url);
    const verdict = found.indexed ? `is indexed${found.private ? ', privately' : ''}` : 'is not indexed';
    show(invocation, found, [`${shownAddress(found.url)} ${verdict}.`, found.reason, ...linkLines(found)]);
  });
}

function linkLines({ standing, counting }: UrlExplanation): string[] {
  if (standing === undefined) return [];
  if (counting === 'links' && standing.inLinks === 0) return ['Links to it are still being counted.'];
  const { rank, inLinks, best } = standing;
  return [
    `Its PageRank is ${rank.toFixed(2)}, from ${count(inLinks, 'in-link')}${best.length > 0 ? '. The best:' : '.'}`,
    ...best.map((link) => `  ${link.rank.toFixed(2)}  ${link.url}`),
    ...(counting ? ['Links are still being counted, so these figures may change.'] : []),
  ];
}

export async function remove(
  invocation: Invocation,
  urls: string[],
  { site, job }: { site?: string; job?: string },
): Promise<void> {
  if (urls.length === 0 && site === undefined && job === undefined) {
    throw wrongUsage('nothing is named to remove; give URLs, --site or --job');
  }
  await withNode(invocation, 'change', async (client) => {
    const removal = await client.remove({ urls: urls.length > 0 ? urls : undefined, site, job });
    await client.wait('searchable', DELIVERY_MS);
    show(invocation, removal, [removal.message]);
  });
}

export async function block(invocation: Invocation, hosts: string[], options: { delete?: boolean }): Promise<void> {
  if (options.delete && hosts.length === 0) throw wrongUsage('--delete needs the hosts whose pages are to be erased');
  await withNode(invocation, hosts.length === 0 ? 'read' : 'change', async (client) => {
    if (hosts.length === 0) {
      const answer = await client.blocked();
      return show(invocation, answer, answer.blocked.length > 0 ? answer.blocked : ['No host is blocked.']);
    }
    const removal = await client.block(hosts, { delete: options.delete });
    await client.wait('searchable', DELIVERY_MS);
    show(invocation, removal, [removal.message]);
  });
}

export function unblock(invocation: Invocation, hosts: string[]): Promise<void> {
  return withNode(invocation, 'change', async (client) => {
    const answer = await client.unblock(hosts);
    await client.wait('searchable', DELIVERY_MS);
    show(invocation, answer, [`This node may show and crawl ${hosts.join(', ')}.`]);
  });
}

function show({ json }: Invocation, answer: object, lines: string[]): void {
  printResult(json, answer, lines.map(clean));
}
