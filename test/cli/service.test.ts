import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launchd } from '../../cli/service/launchd.js';
import { systemd } from '../../cli/service/systemd.js';
import { scratch } from '../e2e/harness.js';

const ODD = ['two words', '100%h', '$HOME ${HOME}', `"it's"`, 'back\\n', '<a&b>', ';', 'line\nbreak', 'Zoë 🐦', '#'];
const has = (program: string) => spawnSync(program, ['--version']).status === 0;

/** Has systemd check a unit, and returns its complaints and the command as it has read it. */
function verify(unit: string) {
  const path = join(scratch(), 'rookery.service');
  writeFileSync(path, unit);
  const run = (level: string) =>
    spawnSync('systemd-analyze', ['verify', path], {
      encoding: 'utf8',
      env: { ...process.env, SYSTEMD_LOG_LEVEL: level },
    });
  const { status, stderr } = run('info');
  const line = /Command Line: (.*)/.exec(run('debug').stdout)?.[1] ?? '';
  // systemd prints the words in a shell's quotes, with C's escape for a line break.
  const words = (line.match(/"(?:\\.|[^"\\])*"|\S+/g) ?? []).map((word) =>
    word.replace(/^"(.*)"$/, '$1').replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped)),
  );
  return { status, complaints: stderr.split('\n').filter((some) => some.includes('rookery')), words };
}

test.skipIf(!has('systemd-analyze'))('systemd accepts both units, and reads odd paths as they were meant', () => {
  const packaged = readFileSync(new URL('../../systemd/rookery.service', import.meta.url), 'utf8');
  expect(verify(packaged)).toMatchObject({ status: 0, complaints: [] });
  for (const [folder, before] of [
    ['50% of $x', []],
    ["o'brien", ['/usr/bin/env']],
  ] as const) {
    const node = join(scratch(), folder, 'node');
    mkdirSync(dirname(node));
    symlinkSync(process.execPath, node);
    const unit = systemd('/home/a').define([node, ...ODD]);
    expect(verify(unit)).toEqual({ status: 0, complaints: [], words: [...before, node, ...ODD] });
  }
});

test.skipIf(!has('python3'))("Python's reader of property lists reads the launchd file as it was meant", () => {
  const platform = launchd('/Users/a & b');
  const read = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
  const { stdout } = spawnSync('python3', ['-c', read], { input: platform.define(ODD), encoding: 'utf8' });
  expect(JSON.parse(stdout)).toMatchObject({
    Label: 'rookery',
    ProgramArguments: ODD,
    KeepAlive: { SuccessfulExit: false },
    StandardErrorPath: '/Users/a & b/Library/Logs/rookery.log',
  });
  expect(platform.file).toBe('/Users/a & b/Library/LaunchAgents/rookery.plist');
  expect(() => platform.define(['\x1b'])).toThrow(/control character/);
});
