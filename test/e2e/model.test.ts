import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { ModelFile } from '../../node/inference/pins.js';
import type { SearchAnswer } from '../../node/mod.js';
import { rookery, rookeryJson, startDaemon } from '../support/cli.js';
import { scratchFolder, TINY_MODELS, tinyModel, tinyPins, writeModel } from '../support/tiny-model.js';

function dataFolder(): string {
  const data = join(scratchFolder(), 'data');
  mkdirSync(data);
  writeFileSync(join(data, 'models.json'), `\ufeff${JSON.stringify(tinyPins())}\r\n`);
  return data;
}

/** Serves the tiny model as Hugging Face would, by a redirect to the file. */
async function serveHub() {
  const asked: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    asked.push(url);
    if (url.startsWith('/files/')) response.end(TINY_MODELS.embedder.files[basename(url) as ModelFile]);
    else if (url.startsWith('/tests/tiny-embedder/resolve/main/')) {
      response.writeHead(302, { location: `/files/${basename(url)}` }).end();
    } else response.writeHead(404).end();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return { asked, env: { HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, no_proxy: '*' } };
}

test('a model comes from the hub, goes on to a member, and finds a page by its meaning', async () => {
  const { asked, env } = await serveHub();
  const [first, second] = [dataFolder(), dataFolder()];
  const input = `${JSON.stringify({ url: 'https://example.org/a', text: 'repair car', language: 'en' })}\n`;
  await rookeryJson(['import', '-', '--data', first], { input, env });
  expect(asked).toEqual([]);
  const installed = await rookery(['model', 'install', '--data', first], { env });
  expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining('Installed tests/tiny-embedder') });
  expect(installed.stderr).toMatch(/\[[#.]+\] \d+%/);
  expect((await rookery(['model', 'embed', '--data', first])).stdout).toContain('1 of 1 page');

  const founder = await startDaemon(first);
  onTestFinished(() => founder.stop().then(() => {}));
  const member = await startDaemon(second, ['--bootstrap', founder.addresses[0]]);
  onTestFinished(() => member.stop().then(() => {}));
  expect((await rookery(['status', '--wait', '--data', second])).stdout).toMatch(/Vectors +1 of 1 page/);
  expect(await (await fetch(`${member.http}/?q=automobile`)).text()).toContain('since this node has no model');
  asked.length = 0;
  expect(await rookeryJson(['model', 'install', '--data', second], { env })).toMatchObject({ from: 'the swarm' });
  expect(asked).toEqual([]);
  const answer = await rookeryJson<SearchAnswer>(['search', 'automobile', '--data', second]);
  expect(answer).toMatchObject({ results: [{ url: 'https://example.org/a' }], meaning: { used: true } });

  await rookeryJson(['model', 'remove', '--data', second]);
  const byWords = await rookery(['search', 'automobile', '--data', second]);
  expect(byWords).toMatchObject({ stdout: 'No page matches.\n', stderr: expect.stringContaining('by words alone') });
});

test('another model is refused and leaves nothing behind, and a local copy is installed', async () => {
  const data = dataFolder();
  const install = (from: string) => rookery(['model', 'install', '--from', from, '--data', data]);
  const wrong = await install(writeModel(scratchFolder(), tinyModel('embedder', 9)));
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('belongs to another model') });
  expect(readdirSync(join(data, 'models', 'embedder'))).toEqual([]);
  expect((await install(scratchFolder())).stderr).toContain('there is no such file');
  expect((await install(writeModel(scratchFolder(), TINY_MODELS.embedder))).code).toBe(0);
  expect(existsSync(join(data, 'models', 'embedder', 'model.safetensors'))).toBe(true);

  // On a folder that no node has used, doctor has nothing to check.
  await rookeryJson(['weight', 'example.org', '2', '--data', data]);
  writeFileSync(join(data, 'models', 'embedder', 'config.json'), '{}');
  const doctor = await rookery(['doctor', '--data', data]);
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining('rookery model install') });
});
