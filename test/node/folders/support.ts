import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Node } from '../../../node/assembly/node.js';
import { shownAddress } from '../../../node/runtime/file-url.js';
import { startTestNode, type TestNodeOptions } from '../../support/swarm.js';

export type Files = Record<string, string | Uint8Array>;

/** Nothing here measures speed; this only ends a wait that would never be over. */
export const PATIENCE = { timeout: 60_000, interval: 50 };

export function write(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Makes a folder in a scratch directory of its own, so that a test has room beside it. */
export function folderOf(files: Files): string {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'rookery-files-')));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  const folder = join(parent, 'shelf');
  mkdirSync(folder);
  write(folder, files);
  return folder;
}

export async function follow(node: Node, folder: string): Promise<void> {
  await node.folders.add(folder);
  await node.folders.upToDate();
}

export async function following(files: Files, options?: TestNodeOptions) {
  const folder = folderOf(files);
  const node = await startTestNode(options);
  await follow(node, folder);
  return { node, folder };
}

/** Lists the results of the operator's search in order of their names, as paths from the folder. */
export async function found(node: Node, folder: string, query = 'walnut'): Promise<string[]> {
  const { results } = await node.searcher.search({ query, private: true, limit: 100, match: 'all' });
  return results.map(({ url }) => shownAddress(url).replace(/^\/.*/, (path) => relative(folder, path))).sort();
}

export function expectFound(node: Node, folder: string, paths: string[], query?: string): Promise<void> {
  return expect.poll(() => found(node, folder, query), PATIENCE).toEqual(paths);
}
