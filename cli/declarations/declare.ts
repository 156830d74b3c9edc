import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { defaultFolder } from '../../node/mod.js';
import type { Invocation } from '../client/connect.js';
import { LITERAL_MARK, settingOptions } from '../terminal/arguments.js';
import { wrongUsage } from '../terminal/failure.js';

/** A command's handler gets what commander gives an action: each argument, and then the command's options. */
type CommandHandler = (invocation: Invocation, ...parsed: never[]) => Promise<void>;

type SharedOptions = { data?: string; json?: true; forget?: string[] } & Record<string, unknown>;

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

/** `load` imports the handler only when its command runs, so that no command pays for loading the others. */
export function setAction(command: Command, load: () => Promise<CommandHandler>): void {
  command.action(async (...parsed: unknown[]) => {
    const options = command.optsWithGlobals<SharedOptions>();
    const given = settingOptions(command).map((option) => option.attributeName());
    const data = options.data ?? (process.env.ROOKERY_DATA || (await defaultFolder()));
    if (data === '') throw wrongUsage('--data is empty; name a folder');
    const invocation = {
      folder: resolve(data.replace(LITERAL_MARK, '')),
      json: options.json === true,
      settings: Object.fromEntries(given.filter((name) => name in options).map((name) => [name, options[name]])),
      forget: options.forget ?? [],
    };
    const handler = await load();
    await handler(invocation, ...(parsed as never[]));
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

/** Makes an option with fixed choices, which its help and the shell's completion list. Their case does not matter. */
export function choice(flag: string, help: string, words: readonly string[]): Option {
  const option = new Option(flag, help).choices(words);
  const check = option.parseArg!.bind(option);
  return option.argParser((word, earlier: string) => check(word.toLowerCase(), earlier));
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
