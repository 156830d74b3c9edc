import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { run } from '../../cli/program.js';

const MANUAL = readFileSync(new URL('../../docs/commands.md', import.meta.url), 'utf8');

async function help(...command: string[]): Promise<string> {
  let text = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((chunk) => Boolean((text += String(chunk))));
  await run([...command, '--help']).finally(() => write.mockRestore());
  return text;
}

const [, listing] = (await help()).split(/^(?:Commands|Examples):$/m);
const COMMANDS = listing.match(/(?<=^ {2})[a-z-]+/gm)!.filter((name) => name !== 'help');

test.each(COMMANDS)(
  'the help of %s fits a terminal, its examples use its flags, and the manual has them',
  async (name) => {
    const [usage, examples] = (await help(name)).split('\nExamples:\n');
    const flags: string[] = usage.match(/(?<=^ {2})--[a-z-]+/gm)!;
    expect(usage.split('\n').filter((line) => line.length > 80)).toEqual([]);
    for (const example of examples.trimEnd().split('\n')) {
      expect(example.trim().split(' ', 2)).toEqual(['rookery', name]);
      expect(flags).toEqual(expect.arrayContaining(example.split(' -- ')[0].match(/--[a-z-]+/g) ?? []));
    }
    expect(MANUAL).toMatch(new RegExp(`\`${name}[ \`]`));
    expect(flags.filter((flag) => !new RegExp(`${flag}(?![a-z-])`).test(MANUAL))).toEqual([]);
  },
);
