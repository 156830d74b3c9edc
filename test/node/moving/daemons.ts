import { Readable } from 'node:stream';
import { expect, onTestFinished, vi } from 'vitest';
import { type DaemonOptions, startDaemon } from '../../../node/daemon/daemon.js';
import { scratch } from '../../e2e/harness.js';
import { failingLog } from '../../support/log.js';

// Worker threads run built files only. The tests of the command cover them.
vi.mock('../../../node/workers/pool.js', async () => {
  const { inlineWork } = await import('../../../node/workers/work.js');
  return { createWorkPool: () => ({ ...inlineWork, close: async () => {} }) };
});

const PORTS = { http: '127.0.0.1:0', listen: ['/ip4/127.0.0.1/tcp/0'] };

/** A whole daemon in this process. */
export async function openDaemon(settings: object = {}, options: Partial<DaemonOptions> = {}) {
  const { log, errors } = failingLog();
  const folder = options.folder ?? scratch();
  const daemon = await startDaemon({ folder, settings: { ...PORTS, ...settings }, log, ...options });
  onTestFinished(async () => {
    await daemon.stop();
    expect(errors).toEqual([]);
  });
  const { client } = daemon;
  return {
    ...daemon,
    folder,
    invite: async () => (await client.get('/invite')).invite,
    async add(urls: string[], isPrivate = false) {
      const lines = urls.map((url) =>
        Buffer.from(`${JSON.stringify({ url, text: `rook of ${url}`, links: ['/'] })}\n`),
      );
      for await (const _ of client.import(Readable.from(lines), { private: isPrivate }));
    },
    async join(invite: string, share?: 'all' | string[]) {
      for (;;) {
        const answer = await client.post('/join', { invite, share });
        if (!answer.joined || answer.unsent === 0) return answer;
        await client.wait('searchable', 200);
      }
    },
    async leave(force = false) {
      for (;;) {
        const answer = await client.post('/leave', { force });
        if (answer.left) return answer;
      }
    },
    async settled() {
      const status = await client.wait('settled', 100_000);
      expect(status).toMatchObject({ settled: true });
      return status;
    },
    async found() {
      const { results, coverage } = await client.search({ query: 'rook', limit: 100 });
      expect(coverage.answered).toBe(coverage.of);
      return results.map(({ url }) => url).sort();
    },
  };
}

export const urlsOf = (host: string, amount: number) =>
  Array.from({ length: amount }, (_, i) => `https://${host}/page${i}`);
