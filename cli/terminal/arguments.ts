import type { Command, Option } from 'commander';

/** This prefix hides an argument's leading dash from the parser. No real argument can contain a NUL. */
export const LITERAL_MARK = '\0';

/** Returns the options that set the node's settings. They and `--forget` are the only ones with a help heading. */
export function settingOptions(command: Command): Option[] {
  return command.options.filter(({ long, helpGroupHeading }) => helpGroupHeading !== undefined && long !== '--forget');
}

/** Finds the command that a command line names, without parsing the line. Only `--data` takes a value before it. */
export function findCommand(program: Command, args: string[]): Command | undefined {
  const name = args.find((arg, i) => !arg.startsWith('-') && args[i - 1] !== '--data');
  return program.commands.find((command) => command.name() === name);
}
