import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { rookery, startDaemon } from '../support/cli.js';

test('status prints a link that signs in, and neither JSON nor the log holds one', async () => {
  const data = await mkdtemp(join(tmpdir(), 'rookery-'));
  const daemon = await startDaemon(data, ['--log-level', 'debug']);
  onTestFinished(() => daemon.stop().then(() => rm(data, { recursive: true })));
  const [link, code] = /http:\S+\/sign-in\?code=(\S+)/.exec((await rookery(['status', '--data', data])).stdout)!;
  const signedIn = await fetch(link);
  const [, key] = /data-key="([^"]+)"/.exec(await signedIn.text())!;
  const [cookie] = signedIn.headers.get('set-cookie')!.split(';');
  const pageFor = async (headers: Record<string, string>) =>
    (await fetch(`${daemon.http}/operator`, { headers })).text();
  expect(await pageFor({ cookie, 'rookery-session': key })).toContain('Add a site');
  expect(await pageFor({ cookie })).not.toContain('Add a site');

  const { stdout: json } = await rookery(['status', '--json', '--data', data]);
  const { stdout, stderr } = await daemon.stop();
  for (const secret of ['code=', code, key, cookie.split('=')[1]]) expect(json + stdout + stderr).not.toContain(secret);
});
