import { mkdtempSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { SearchAnswer } from '../../node/mod.js';
import { type Exit, launch, rookeryJson, type RunOptions, startDaemon } from '../support/cli.js';
import { type Route, startSite } from '../support/site.js';

/** For a one-shot node, which would otherwise try the usual peer port. */
export const ANY_PEER_PORT = ['--listen', '/ip4/127.0.0.1/tcp/0'];

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-e2e-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function daemon(flags: string[] = [], data = scratch()) {
  const running = await startDaemon(data, flags);
  onTestFinished(async () => {
    await running.stop('SIGKILL');
  });
  return running;
}

export function background(args: string[], options?: RunOptions) {
  const running = launch(args, options);
  onTestFinished(async () => {
    await running.stop('SIGKILL');
  });
  return running;
}

export async function site(routes: Record<string, Route>) {
  const served = await startSite(routes);
  onTestFinished(() => served.close());
  return served;
}

export async function file(content: string | Uint8Array): Promise<string> {
  const path = join(scratch(), 'pages.jsonl');
  await writeFile(path, content);
  return path;
}

export function pageLine(word: string, more: object = {}): string {
  return `${JSON.stringify({ url: `https://example.org/${word}`, title: word, text: `all about ${word}`, ...more })}\n`;
}

export async function found(data: string, ...query: string[]): Promise<string[]> {
  return (await rookeryJson<SearchAnswer>(['search', '--data', data, ...query])).results.map(({ url }) => url);
}

/** One line that names the cause, and so no stack trace. */
export function expectFailure(exit: Exit, code: number, cause: RegExp): void {
  expect(exit.stderr).toMatch(cause);
  expect(exit.stderr).toMatch(/^rookery: [^\n]+\n$/);
  expect(exit).toMatchObject({ code, stdout: '' });
}
