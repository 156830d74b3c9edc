import { createReadStream } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeBuffer } from 'encoding-sniffer';
import { parse, TomlError } from 'smol-toml';
import { NodeError } from '../runtime/errors.js';
import { CONFIG_FILE } from './config-file.js';
import { parseSettings, type SettingFlag, settingFlags } from './settings.js';

const MAX_BYTES = 1024 * 1024;
/** What is hard to see in a line that TOML refuses, and its mend. */
const SLIPS: [RegExp, string][] = [
  [/\u00a0/, 'replace the no-break space with a plain one'],
  [/[‘’“”]/, 'replace the curly quotes with straight ones'],
  [/^```/, 'remove the Markdown fence'],
  [/".*\\/, 'put a path that has backslashes in single quotes'],
];

export interface Config {
  path: string;
  /** Checked, and by the settings' names. */
  settings: Record<string, unknown>;
}

/** Reads the named file, or else the folder's own if it has one. */
export async function readConfig(folder: string, named: string | undefined): Promise<Config | undefined> {
  const path = named ?? join(folder, CONFIG_FILE);
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch(({ code }: NodeJS.ErrnoException) => {
    const missing = code === 'ENOENT' || code === 'ENOTDIR';
    if (missing && named === undefined) return undefined;
    const mend = named === undefined ? 'mend or remove it' : 'correct the path, or drop it with --forget config';
    throw refusal(path, `${missing ? 'there is no such file' : `it cannot be read (${code})`}; ${mend}`);
  });
  if (bytes === undefined) return undefined;
  if (bytes.length > MAX_BYTES) throw refusal(path, 'it is over 1 MiB, so it is no config file; name another');
  return { path, settings: parseConfig(decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' }), path) };
}

/** A key is a flag's name. Paths start from the file's folder. */
export function parseConfig(text: string, path: string): Record<string, unknown> {
  const lines = text.split(/\r\n?|\n/);
  const at = (index: number): string => (index < 0 ? path : `${path}, line ${index + 1}`);
  const flags = settingFlags().filter(({ name }) => name !== 'config');
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(parseToml(lines, at))) {
    const place = at(lines.findIndex((line) => /^[\s["']*([^\s=.\]"']+)/.exec(line)?.[1] === key));
    if (isTable(value)) {
      throw refusal(place, `the file has no tables such as [${key}]; put each setting at the top, like relay = true`);
    }
    const flag = flags.find((each) => each.flag === `--${key}`);
    if (flag === undefined) throw refusal(place, `${JSON.stringify(key)} is no setting; ${suggestion(key, flags)}`);
    if (JSON.stringify(value).includes('\ufffd')) throw refusal(place, 'the text is not UTF-8; save the file as UTF-8');
    const given = { [flag.name]: asFlagGives(value, flag, dirname(path)) };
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
    // The rest of its message quotes the file, which may hold a proxy's password.
    const cause = error.message.split('\n')[0].replace(/^Invalid TOML document: /, '');
    const line = lines[error.line - 1] ?? '';
    const mend = SLIPS.find(([sign]) => sign.test(line))?.[1] ?? 'write each setting once, like max-disk = "20GiB"';
    throw refusal(at(error.line - 1), `${cause}; ${mend}`);
  }
}

function isTable(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isTable);
  return typeof value === 'object' && !(value instanceof Date);
}

function asFlagGives(value: unknown, { value: kind, repeatable }: SettingFlag, folder: string): unknown {
  if (repeatable) return Array.isArray(value) ? value : [value];
  if (kind === 'SIZE' && typeof value === 'number') return String(value);
  return kind === 'FILE' && typeof value === 'string' && value !== '' ? resolve(folder, value) : value;
}

function suggestion(key: string, flags: SettingFlag[]): string {
  const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
  const meant = flags.find(({ name }) => letters(name) === letters(key));
  return meant ? `write ${meant.flag.slice(2)}` : 'the keys are the settings that "rookery start --help" lists';
}

function refusal(place: string, why: string): NodeError {
  return new NodeError('bad-request', `cannot use ${place}: ${why}`);
}
