import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const CONFIG_FILE = 'config.toml';

export function hasConfig(folder: string): boolean {
  return existsSync(join(folder, CONFIG_FILE));
}
