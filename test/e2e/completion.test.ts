import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PLAN_NAMES } from '../../index/mod.js';
import { MATCHES, VIEWS } from '../../node/search/coordinator/answer.js';
import { COMMAND, rookery, rookeryJson } from '../support/cli.js';
import { scratch } from './harness.js';

/** Each prints what Tab offers after its arguments. zsh's own functions need a terminal, so they are replaced. */
const PRESS_TAB = {
  bash: 'COMP_WORDS=(rookery "$@"); COMP_CWORD=$#; _rookery_completion; printf "%s\\n" "${COMPREPLY[@]}"',
  zsh: '_describe() { print -l -- ${reply%%:*} }; compset() { stripped=1 }; _files() { (( stripped )) && ls }; words=(rookery "$@"); CURRENT=$#words; _rookery_completion',
  fish: `complete -C (string join ' ' -- rookery (string escape -- $argv[1..-2]) $argv[-1]) | cut -f 1`,
};

describe.each(['bash', 'zsh', 'fish'] as const)('%s', (shell) => {
  const missing = process.platform === 'win32' || spawnSync(shell, ['--version']).error !== undefined;

  async function setUp() {
    const [bin, cwd] = [scratch(), scratch()];
    writeFileSync(join(bin, 'rookery'), `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`, { mode: 0o755 });
    const { script } = await rookeryJson<{ script: string }>(['completion', shell]);
    expect((await rookery(['completion', shell])).stdout).toBe(`${script}\n`);
    writeFileSync(join(bin, 'tab'), `${shell === 'zsh' ? 'compdef() { : }' : ''}\n${script}\n${PRESS_TAB[shell]}`);
    const env = { PATH: `${bin}${delimiter}${process.env.PATH}`, HOME: bin };
    const complete = (...words: string[]) => {
      const { stdout } = spawnSync(shell, [join(bin, 'tab'), ...words], { cwd, env, encoding: 'utf8' });
      return stdout.split('\n').filter(Boolean).sort();
    };
    return { cwd, complete };
  }

  test.skipIf(missing)('completes commands, flags and their values', async () => {
    const { complete } = await setUp();
    expect(complete('jo')).toEqual(['jobs', 'join']);
    expect(complete('comp')).toEqual(['completion']);
    expect(complete('--data', 'start', 'jobs', 'p')).toEqual(['pause']);
    expect(complete('start', '--layout', '')).toEqual(['ifg', 'ifl']);
    expect(complete('crawl', '--scope=d')).toEqual([shell === 'bash' ? 'domain' : '--scope=domain']);
    if (shell === 'bash') expect(complete('crawl', '--scope', '=', 'd')).toEqual(['domain']);
    for (const [flag, words] of Object.entries({ '--match': MATCHES, '--view': VIEWS, '--plan': PLAN_NAMES }))
      expect(complete('search', flag, '')).toEqual(words.map(String).sort());
    expect(complete('start', '--forget', 'rela')).toEqual(['relay', 'relay-bandwidth']);
    expect(complete('start', '--grace', '')).toEqual([]);
    const listed = (await rookery(['join', '--help'])).stdout.match(/(?<=^ {2}(-h, )?)--[\w-]+/gm);
    expect(complete('join', '--')).toEqual(listed?.sort());
  });

  test.skipIf(missing)('leaves paths to the shell, and runs nothing that was typed', async () => {
    const { cwd, complete } = await setUp();
    mkdirSync(join(cwd, 'node2'));
    const offered = { bash: [], zsh: ['node2'], fish: ['node2/'] };
    expect(complete('start', '--data', 'no')).toEqual(offered[shell]);
    expect(complete('search', 'a; touch b', '$(touch c)', '>', 'd', '--lim')).toEqual(['--limit']);
    expect(readdirSync(cwd)).toEqual(['node2']);
  });
});
