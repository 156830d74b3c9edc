import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { COMMAND } from '../support/cli.js';
import { scratch } from './harness.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));

test("the README's three terminals work as written", async () => {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  const scripts = [...readme.matchAll(/```sh\n(# terminal \d[^`]*)```/g)].map(([, script]) => script);
  expect(scripts).toHaveLength(3);

  const cwd = scratch();
  symlinkSync(join(ROOT, 'docs'), join(cwd, 'docs'));
  mkdirSync(join(cwd, 'bin'));
  writeFileSync(join(cwd, 'bin/rookery'), `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`, { mode: 0o755 });
  const env = { ...process.env, NO_COLOR: '1', PATH: `${join(cwd, 'bin')}:${process.env.PATH}` };
  const open = (script: string) => {
    const shell = spawn('sh', ['-ec', script], { cwd, env, detached: true });
    onTestFinished(() => void process.kill(-shell.pid!, 'SIGKILL'));
    const terminal = { shell, text: '' };
    for (const stream of [shell.stdout, shell.stderr]) stream.on('data', (chunk) => (terminal.text += chunk));
    return terminal;
  };
  const patiently = { timeout: 60_000 };

  for (const script of scripts.slice(0, 2)) {
    const terminal = open(script);
    await vi.waitFor(() => expect(terminal.text).toContain('rookery is running'), patiently);
  }
  const third = open(scripts[2]);
  expect((await once(third.shell, 'exit'))[0], third.text).toBe(0);
  await vi.waitFor(() => expect(third.text).toMatch(/^1\. .*\n +http:\/\/127\.0\.0\.1:8701\/plans\.md/m), patiently);
});
