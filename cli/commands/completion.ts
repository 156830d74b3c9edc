import type { CompletionItem } from '@pnpm/tabtab';
import type { Command } from 'commander';
import type { Invocation } from '../client/connect.js';
import { findCommand, settingOptions } from '../terminal/arguments.js';
import { printResult } from '../terminal/output.js';

type Candidates = CompletionItem[] | 'paths';

/**
 * tabtab's own script for fish passes the typed words through `eval`, so Tab after `'a; b'` would run `b`. This one
 * gets paths by completing an unknown command, for which fish offers files.
 */
const FISH_SCRIPT = `function _rookery_completion
  set -l words (commandline -opc) (commandline -ct)
  set -l found (SHELL=fish COMP_CWORD=(math (count $words) - 1) rookery completion-server -- $words)
  test "$found" = __tabtab_complete_files__; and set found (complete -C "_rookery_any_path $words[-1]")
  string join \\n -- $found
end
complete -c rookery -f -a '(_rookery_completion)'`;

export async function printScript({ json }: Invocation, shell: 'bash' | 'zsh' | 'fish'): Promise<void> {
  const { getCompletionScript } = await import('@pnpm/tabtab');
  const name = 'rookery';
  const template = shell === 'fish' ? FISH_SCRIPT : await getCompletionScript({ name, completer: name, shell });
  // zsh completes the path in `--flag=path` only after `compset` has set the flag aside.
  const script = template.replace(/(?<= )_files$/m, "compset -P '--[^=]#='; _files");
  printResult(json, { shell, script }, [script]);
}

/** Answers a completion script, which passes the command line's words, and the cursor's word index in COMP_CWORD. */
export async function printCandidates(program: Command, line: string[]): Promise<void> {
  const { getShellFromEnv, log, logFiles, parseEnv } = await import('@pnpm/tabtab');
  const [shell, cursor] = [getShellFromEnv(process.env), parseEnv(process.env).words];
  // `--flag=value` arrives as one word, or as three from a bash without the bash-completion package.
  const [, flag, prefix] = /^(?:(--[^=]+)?=)?(.*)/s.exec(line[cursor] ?? '')!;
  const before = [...line.slice(1, cursor).filter((word) => word !== '='), ...(flag ? [flag] : [])];
  const candidates = candidatesAfter(program, before, prefix);
  // bash completes paths by itself when it is offered nothing.
  if (candidates === 'paths') return shell === 'bash' ? undefined : logFiles();
  const matches = candidates.filter(({ name }) => name.startsWith(prefix));
  // bash replaces only the text after `=`, and the other shells replace the whole word.
  if (shell === 'bash') return matches.forEach(({ name }) => console.log(name));
  const items = matches.map((item) => ({ ...item, name: flag ? `${flag}=${item.name}` : item.name }));
  log(items, shell);
}

function candidatesAfter(program: Command, before: string[], prefix: string): Candidates {
  const help = program.createHelp();
  const command = findCommand(program, before) ?? program;
  const operand = command.registeredArguments.at(0);
  const options = help.visibleOptions(command);
  const option = options.find(({ long, required }) => required && long === before.at(-1));
  if (option?.long === '--forget') return values('', ['all', ...settingOptions(command).map((each) => each.name())]);
  if (option !== undefined) return values(/<(.+)>/.exec(option.flags)![1], option.argChoices);
  if (prefix.startsWith('-')) return options.map(({ long, description }) => ({ name: long!, description }));
  if (command !== program) return values(operand?.name() ?? '', operand?.argChoices);
  return help.visibleCommands(program).map((each) => ({ name: each.name(), description: each.description() }));
}

/** Without declared choices, the lower-case words of a placeholder such as `all|none|HOST` are the choices. */
function values(placeholder: string, choices?: string[]): Candidates {
  if (placeholder === 'FILE' || placeholder === 'DIR') return 'paths';
  return (choices ?? placeholder.split('|').filter((word) => /^[a-z]+$/.test(word))).map((name) => ({ name }));
}
