import { createReadStream } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeBuffer } from 'encoding-sniffer';
import { parse, TomlError } from 'smol-toml';
import { NodeError } from '../runtime/errors.js';
import { CONFIG_FILE } from './config-file.js';
import { parseSettings, type SettingFlag, settingFlags } from './settings.js';

const MAX_BYTES = 1024 * 1024;
/** Mistakes that are hard to spot in a line that fails to parse, each with the advice to give. */
const SYNTAX_HINTS: [RegExp, string][] = [
  [/\u00a0/, 'replace the no-break space with a plain one'],
  [/[‘’“”]/, 'replace the curly quotes with straight ones'],
  [/^```/, 'remove the Markdown fence'],
  [/".*\\/, 'put a path that has backslashes in single quotes'],
];

export interface Config {
  path: string;
  /** The values are validated, and keyed by setting name (`maxDisk`) instead of flag name (`max-disk`). */
  settings: Record<string, unknown>;
}

/** Reads the named config file, or else the data folder's `config.toml` if it exists. */
export async function readConfig(folder: string, named: string | undefined): Promise<Config | undefined> {
  const path = named ?? join(folder, CONFIG_FILE);
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch(({ code }: NodeJS.ErrnoException) => {
    const missing = code === 'ENOENT' || code === 'ENOTDIR';
    if (missing && named === undefined) return undefined;
    const advice = named === undefined ? 'mend or remove it' : 'correct the path, or drop it with --forget config';
    throw configError(path, `${missing ? 'there is no such file' : `it cannot be read (${code})`}; ${advice}`);
  });
  if (bytes === undefined) return undefined;
  if (bytes.length > MAX_BYTES) throw configError(path, 'it is over 1 MiB, so it is no config file; name another');
  return { path, settings: parseConfig(decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' }), path) };
}

/** Each key is the name of a flag. Relative paths are resolved against the config file's folder. */
export function parseConfig(text: string, path: string): Record<string, unknown> {
  const lines = text.split(/\r\n?|\n/);
  const at = (index: number): string => (index < 0 ? path : `${path}, line ${index + 1}`);
  const flags = settingFlags().filter(({ name }) => name !== 'config');
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(parseToml(lines, at))) {
    const place = at(lines.findIndex((line) => /^[\s["']*([^\s=.\]"']+)/.exec(line)?.[1] === key));
    const refuse = (why: string): NodeError => configError(place, why);
    if (isTable(value))
      throw refuse(`the file has no tables such as [${key}]; put each setting at the top, like relay = true`);
    const flag = flags.find((each) => each.flag === `--${key}`);
    if (flag === undefined) throw refuse(`${JSON.stringify(key)} is no setting; ${suggestion(key, flags)}`);
    if (JSON.stringify(value).includes('\ufffd')) throw refuse('the text is not UTF-8; save the file as UTF-8');
    const given = { [flag.name]: toFlagValue(value, flag, dirname(path)) };
    const checked: Record<string, unknown> = parseSettings(given, () => `cannot use ${place}: ${key}`);
    settings[flag.name] = checked[flag.name];
  }
  return settings;
}

function parseToml(lines: string[], at: (index: number) => string): Record<string, unknown> {
  try {
    return parse(lines.join('\n'));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // Only the error's first line is shown. The rest quotes the file, which may hold a proxy's password.
    const cause = error.message.split('\n')[0].replace(/^Invalid TOML document: /, '');
    const line = lines[error.line - 1] ?? '';
    const hint = SYNTAX_HINTS.find(([sign]) => sign.test(line))?.[1];
    throw configError(at(error.line - 1), `${cause}; ${hint ?? 'write each setting once, like max-disk = "20GiB"'}`);
  }
}

function isTable(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isTable);
  return typeof value === 'object' && !(value instanceof Date);
}

function toFlagValue(value: unknown, { value: kind, repeatable }: SettingFlag, folder: string): unknown {
  if (repeatable) return Array.isArray(value) ? value : [value];
  if (kind === undefined && typeof value === 'string' && /^(?:true|false)$/i.test(value)) return /^t/i.test(value);
  if (kind === 'SIZE' && typeof value === 'number') return String(value);
  return kind === 'FILE' && typeof value === 'string' && value !== '' ? resolve(folder, value) : value;
}

function suggestion(key: string, flags: SettingFlag[]): string {
  const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
  const meant = flags.find(({ name }) => letters(name) === letters(key));
  return meant ? `write ${meant.flag.slice(2)}` : 'the keys are the settings that "rookery start --help" lists';
}

function configError(place: string, why: string): NodeError {
  return new NodeError('bad-request', `cannot use ${place}: ${why}`);
}
