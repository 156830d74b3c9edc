import type { Command } from 'commander';
import { settingFlags } from '../../node/mod.js';
import { completionScript, type Shell } from '../completion.js';
import type { Invocation } from '../connect.js';
import { print, printJson } from '../terminal.js';

export async function completion({ json }: Invocation, program: Command, shell: Shell): Promise<void> {
  const script = completionScript(shell, program, await settingFlags());
  if (json) printJson({ shell, script });
  else print(script);
}
