// The part of the HTTP API that the upgrade checks use. It is written out here, so that it works with any build.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A running daemon of any build. */
export interface Reachable {
  data: string;
  http: string;
}

export interface Answer {
  results: { url: string; title: string; score: number; private?: boolean }[];
  coverage: { answered: number; of: number };
  verification?: { caught: unknown[] };
}

export interface NodeStatus {
  peerId: string;
  layout: string;
  replicas: number;
  members: number;
  pending: string[];
  pages: { swarm: number; private: number };
  upgrade?: { reindexing?: { done: number; total: number }; outdated: string[] };
}

export interface Member {
  peerId: string;
  state: string;
}

/** A line of an export. */
export interface PageLine {
  url: string;
  title?: string;
  text?: string;
  language?: string;
  links?: (string | { url: string; text: string })[];
  private?: boolean;
  aliasOf?: string;
}

async function request({ data, http }: Reachable, route: string, body?: string): Promise<string> {
  const { token } = JSON.parse(readFileSync(join(data, 'node.json'), 'utf8'));
  const response = await fetch(`${http}/api/v1${route}`, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body,
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${route} answered ${response.status}: ${text}`);
  return text;
}

function parseLines<T>(text: string): T[] {
  return text.split('\n').flatMap((line) => (line === '' ? [] : [JSON.parse(line) as T]));
}

export async function get<T>(node: Reachable, route: string, query: Record<string, string> = {}): Promise<T> {
  return JSON.parse(await request(node, `${route}?${new URLSearchParams(query).toString()}`)) as T;
}

export async function post<T>(node: Reachable, route: string, body: object = {}): Promise<T> {
  return JSON.parse(await request(node, route, JSON.stringify(body))) as T;
}

/** Imports the pages, and returns whether the node acknowledged all of them as stored on its reachable replicas. */
export async function importPages(node: Reachable, pages: object[]): Promise<boolean> {
  const file = pages.map((page) => `${JSON.stringify(page)}\n`).join('');
  const last = parseLines<Record<string, unknown>>(await request(node, '/import', file)).at(-1);
  if (last?.event !== 'done' || last.refused !== 0) throw new Error(`the import ended with ${JSON.stringify(last)}`);
  return last.queued === 0 && last.stopped === undefined;
}

/** The node's private pages and the swarm's shared ones, in the order of their URLs. */
export async function exportPages(node: Reachable): Promise<PageLine[]> {
  // Releases differ in whether the swarm's export holds the private pages. The node's own always does.
  const own = parseLines<PageLine>(await request(node, '/export')).filter((line) => 'private' in line);
  const shared = parseLines<PageLine>(await request(node, '/export?swarm=true')).filter((line) => !('private' in line));
  return [...own, ...shared].sort((a, b) => (a.url < b.url ? -1 : 1));
}

export async function waitUntil(node: Reachable, until: 'settled' | 'searchable', timeoutMs = 60_000): Promise<void> {
  const status = await get<{ reached: boolean }>(node, '/wait', { until, timeoutMs: String(timeoutMs) });
  if (!status.reached) throw new Error(`the swarm is not ${until}: ${JSON.stringify(status)}`);
}

export function isPartial({ coverage }: Answer): boolean {
  return coverage.answered < coverage.of;
}

/** The URLs of an answer in their order, each with its score. */
export function ranking({ results }: Answer): string[] {
  return results.map(({ url, score }) => `${url} ${score}`);
}
