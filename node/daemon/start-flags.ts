import { isUnused } from '../storage/folder.js';
import { accessOf } from './access.js';
import { readConfig } from './config.js';
import { readMetricsToken, readSwarmKey } from './setting-files.js';
import { flagOf, mergeSettings, parseSettings, settingsNamed } from './settings.js';

/**
 * Returns the flags that give these settings to a later `start`, from whatever folder that is run. It first makes those
 * checks of a start that need no store, so that a mistake shows now and not in a log.
 */
export async function startFlags(folder: string, given: object, forget: string[]): Promise<string[]> {
  const checked = parseSettings(given);
  await isUnused(folder);
  const config = await readConfig(folder, checked.config);
  const { settings } = mergeSettings({}, given, settingsNamed(forget), config?.settings);
  accessOf(settings);
  await Promise.all([readSwarmKey(settings), readMetricsToken(settings)]);
  const flags = Object.entries(checked).flatMap(([name, value]) =>
    name in given ? [value].flat().map((each) => (each === true ? flagOf(name) : `${flagOf(name)}=${each}`)) : [],
  );
  return [...flags, ...forget.map((name) => `--forget=${name}`)];
}
