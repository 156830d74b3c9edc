import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { defaultFolder } from '../node/mod.js';
import type { Invocation } from './connect.js';
import { wrongUsage } from './failure.js';

/** Hides an argument's leading dash from the parser. No real argument can hold this character. */
export const AS_TEXT = '\0';

/** A setting's option, as against one of the command's own. */
export class SettingOption extends Option {}

const nodeStarters = new WeakSet<Command>();

export function addCommand(program: Command, name: string, summary: string, examples: string[]): Command {
  return addSharedOptions(program.command(name).description(summary).addHelpText('after', examplesText(examples)));
}

/** Marks a command that may start a node, and so takes its settings. */
export function withSettings(command: Command): Command {
  nodeStarters.add(command);
  return command;
}

export function startsNode(command: Command): boolean {
  return nodeStarters.has(command);
}

export function act(command: Command, action: (invocation: Invocation) => Promise<void>): void {
  command.action(async () => {
    const options = command.optsWithGlobals<
      { data?: string; json?: true; forget?: string[] } & Record<string, unknown>
    >();
    const given = command.options
      .filter((option) => option instanceof SettingOption)
      .map((option) => option.attributeName());
    const data = options.data ?? (process.env.ROOKERY_DATA || (await defaultFolder()));
    if (data === '') throw wrongUsage('--data is empty; name a folder');
    await action({
      folder: resolve(data.replace(AS_TEXT, '')),
      json: options.json === true,
      settings: Object.fromEntries(given.filter((name) => name in options).map((name) => [name, options[name]])),
      forget: options.forget ?? [],
    });
  });
}

export function addSharedOptions(command: Command): Command {
  return command
    .option('--data <DIR>', "the data folder (default: $ROOKERY_DATA, or the platform's)")
    .option('--json', 'print JSON');
}

export function examplesText(examples: string[]): string {
  return `\nExamples:\n${examples.map((example) => `  rookery ${example}`).join('\n')}`;
}

/** Its help and the shell's completion list the words. */
export function choice(flag: string, help: string, words: readonly string[]): Option {
  return new Option(flag, help).choices(words);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number');
  return Number(text);
}

export function decimal(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError('It must be a number, like 2 or 0.5');
  return Number(text);
}
