import type { Argument, Command, Option } from 'commander';
import type { SettingFlag } from '../node/mod.js';
import { startsNode } from './declare.js';

/** What a flag or an argument takes: one of some words, a path, or any text. */
type Value = string[] | 'file' | 'folder' | 'text';

interface Flag {
  name: string;
  help: string;
  value?: Value;
}

interface Entry {
  /** Empty for the program itself, whose operands are the commands. */
  name: string;
  help: string;
  flags: Flag[];
  operand: Value;
}

const WRITERS = { bash, zsh, fish };
export type Shell = keyof typeof WRITERS;

/** The script holds every word that it offers, so pressing Tab starts no process. */
export function completionScript(shell: Shell, program: Command, settings: SettingFlag[]): string {
  const settingFlags: Flag[] = [
    ...settings.map(({ flag, value, help }) => ({ name: flag, help, value: value && valueNamed(value) }) as Flag),
    {
      name: '--forget',
      help: 'drop a remembered setting',
      value: ['all', ...settings.map(({ flag }) => flag.slice(2))],
    },
  ];
  const flagsOf = (command: Command): Flag[] => {
    const own = command.createHelp().visibleOptions(command).map(flagOf);
    const more = startsNode(command) ? settingFlags : [];
    return [...own.filter(({ name }) => !more.some((flag) => flag.name === name)), ...more];
  };
  const commands = program.commands.map((command) => ({
    name: command.name(),
    help: command.description(),
    flags: flagsOf(command),
    operand: operandOf(command.registeredArguments.at(0)),
  }));
  const top = { name: '', help: '', flags: flagsOf(program), operand: commands.map(({ name }) => name) };
  return WRITERS[shell]([top, ...commands]).join('\n');
}

function flagOf({ long, flags, description, argChoices }: Option): Flag {
  const placeholder = /[<[](.+)[>\]]/.exec(flags)?.[1];
  const value = placeholder === undefined ? undefined : (argChoices ?? valueNamed(placeholder));
  return { name: long ?? flags, help: description, value };
}

function operandOf(argument: Argument | undefined): Value {
  return argument === undefined ? 'text' : (argument.argChoices ?? valueNamed(argument.name()));
}

/** In a placeholder such as `all|none|HOST`, lower case is typed as it stands. */
function valueNamed(placeholder: string): Value {
  if (placeholder === 'FILE') return 'file';
  if (placeholder === 'DIR') return 'folder';
  const words = placeholder.split('|').filter((word) => /^[a-z]+$/.test(word));
  return words.length > 0 ? words : 'text';
}

/** A `case` on COMMAND:PREVIOUS-WORD, which bash and zsh write alike. */
function cases(entries: Entry[], offer: (value: Value) => string): string[] {
  const branches = new Map<string, string[]>();
  for (const { name, flags } of entries) {
    for (const { name: flag, value } of flags) {
      if (value !== undefined) branches.set(offer(value), [...(branches.get(offer(value)) ?? []), `${name}:${flag}`]);
    }
  }
  return [
    '  case $command:$previous in',
    ...[...branches].map(([action, patterns]) => `    ${patterns.join('|')}) ${action} ;;`),
    ...entries.map(({ name, flags, operand }) => {
      const names = offer(flags.map((flag) => flag.name));
      return `    ${name}:*) if [[ $current == -* ]]; then ${names}; else ${offer(operand)}; fi ;;`;
    }),
    '  esac',
  ];
}

function bash(entries: Entry[]): string[] {
  const offer = (value: Value): string => {
    if (typeof value !== 'string') return `COMPREPLY=($(compgen -W '${value.join(' ')}' -- "$current"))`;
    return value === 'text' ? ':' : `compopt -o ${value === 'file' ? 'default' : 'dirnames'}`;
  };
  return [
    '_rookery() {',
    '  local current=${COMP_WORDS[COMP_CWORD]} previous= command= word',
    '  COMPREPLY=()',
    '  # bash makes three words of --flag=value.',
    '  [[ $current == = ]] && current=',
    '  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do',
    '    [[ $word == = ]] && continue',
    '    [[ -z $command && $word != -* && $previous != --data ]] && command=$word',
    '    previous=$word',
    '  done',
    ...cases(entries, offer),
    '}',
    'complete -F _rookery rookery',
  ];
}

function zsh(entries: Entry[]): string[] {
  const plain = { text: ':', file: '_files', folder: '_files -/' };
  return [
    '#compdef rookery',
    '_rookery() {',
    '  local current=$PREFIX previous= command= word',
    '  for word in ${words[2,CURRENT-1]}; do',
    '    [[ -z $command && $word != -* && $previous != --data ]] && command=$word',
    '    previous=$word',
    '  done',
    "  compset -P '--[^=]#=' && previous=${current%%=*}",
    ...cases(entries, (value) => (typeof value === 'string' ? plain[value] : `compadd -- ${value.join(' ')}`)),
    '}',
    '# The file is either loaded from $fpath as the function itself, or sourced.',
    'if [[ $funcstack[1] == _rookery ]]; then _rookery; else compdef _rookery rookery; fi',
  ];
}

function fish([top, ...commands]: Entry[]): string[] {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const plain = { text: '', file: ' -F', folder: " -a '(__fish_complete_directories)'" };
  const offer = (value: Value): string => (typeof value === 'string' ? plain[value] : ` -a ${quote(value.join(' '))}`);
  const within = (name: string): string => `complete -c rookery -n "__rookery_in '${name}'"`;
  return [
    'function __rookery_in',
    '    set -l previous',
    '    for word in (commandline -opc)[2..]',
    '        if not string match -q -- "-*" $word; and test "$previous" != --data',
    '            test $word = $argv[1]',
    '            return',
    '        end',
    '        set previous $word',
    '    end',
    '    test -z $argv[1]',
    'end',
    'complete -c rookery -f',
    ...commands.map(({ name, help }) => `${within('')} -a ${name} -d ${quote(help)}`),
    ...commands.filter(({ operand }) => operand !== 'text').map(({ name, operand }) => within(name) + offer(operand)),
    ...[top, ...commands].flatMap(({ name, flags }) =>
      flags.map(({ name: flag, help, value }) => {
        const takes = value === undefined ? '' : `${value === 'file' ? ' -r' : ' -x'}${offer(value)}`;
        return `${within(name)} -l ${flag.slice(2)}${takes} -d ${quote(help)}`;
      }),
    ),
  ];
}
