import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { z } from 'zod';
import { createFetcher, type Fetcher } from '../../crawl/mod.js';
import { checkSwarmKey } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import { VERSION } from '../runtime/version.js';
import { flagOf, type Settings } from './settings.js';

type FileSetting = 'swarmKey' | 'caFile' | 'credentials' | 'metricsToken';

export async function readSwarmKey(settings: Settings): Promise<string | undefined> {
  const key = await read(settings, 'swarmKey');
  const fault = key === undefined ? undefined : checkSwarmKey(key);
  if (fault !== undefined) throw refusal(settings, 'swarmKey', fault);
  return key;
}

export async function readMetricsToken(settings: Settings): Promise<string | undefined> {
  const token = (await read(settings, 'metricsToken'))?.trim();
  if (token === undefined || /^[!-~]{16,1024}$/.test(token)) return token;
  throw refusal(
    settings,
    'metricsToken',
    'it must hold one word of 16 to 1,024 ASCII characters, such as "openssl rand -hex 32" prints',
  );
}

export async function openFetcher(settings: Settings): Promise<Fetcher> {
  const { allowNet, contact, proxy } = settings;
  const [ca, credentials] = await Promise.all([read(settings, 'caFile'), readCredentials(settings)]);
  try {
    return createFetcher({ version: VERSION, allowNet, contact, proxy, ca, credentials });
  } catch (cause) {
    throw new NodeError('bad-request', `cannot set up the crawler: ${(cause as Error).message}`, { cause });
  }
}

async function readCredentials(settings: Settings): Promise<Record<string, string> | undefined> {
  const text = await read(settings, 'credentials');
  try {
    return text === undefined ? undefined : z.record(z.string(), z.string()).parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the secrets.
    throw refusal(settings, 'credentials', 'it must be JSON like {"https://wiki.example": "Bearer TOKEN"}');
  }
}

async function read(settings: Settings, name: FileSetting): Promise<string | undefined> {
  const path = settings[name];
  if (path === undefined) return undefined;
  const bytes = await readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    const why = code === 'ENOENT' ? 'there is no such file' : `it cannot be read (${code})`;
    throw refusal(settings, name, `${why}; correct the path, or drop it with --forget ${flagOf(name).slice(2)}`);
  });
  return decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
}

function refusal(settings: Settings, name: FileSetting, why: string): NodeError {
  return new NodeError('bad-request', `cannot use ${flagOf(name)} ${settings[name]}: ${why}`);
}
