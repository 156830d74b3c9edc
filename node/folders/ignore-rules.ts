import type { Ignore } from 'ignore';
import { decodeBody } from '../../crawl/mod.js';
import { splitFileUrl, unescapeName } from '../runtime/file-url.js';
import { diskFault, isGone, readOrdinaryFile, statsOf } from './disk.js';

export const IGNORE_FILE = '.gitignore';
const MAX_BYTES = 2 ** 20;
/** Git ignores case where the usual file system does. */
const OPTIONS = { ignorecase: process.platform !== 'linux', allowRelativePaths: true };

/** The patterns of the `.gitignore` in one directory. */
interface IgnoreLevel {
  directory: string;
  patterns: Ignore;
}

/** Holds the `.gitignore` files that apply in one directory, the innermost first. */
export class IgnoreRules {
  private constructor(private readonly levels: IgnoreLevel[]) {}

  /**
   * Returns the rules that a followed folder inherits from the git repository that it lies in. A folder which that
   * repository ignores as a whole was asked for by name, so it inherits none.
   */
  static async above(root: string): Promise<IgnoreRules> {
    const none = new IgnoreRules([]);
    const ancestors: string[] = [];
    for (let at = root; !(await statsOf(`${at}.git`).catch(() => undefined)); ancestors.unshift(at)) {
      if (at === 'file:///') return none;
      [at] = splitFileUrl(at);
    }
    let rules = none;
    for (const [i, directory] of ancestors.entries()) {
      rules = await rules.enter(directory);
      if (rules.excludedBy(ancestors[i + 1] ?? root) !== undefined) return none;
    }
    return rules;
  }

  /** Returns the rules of a directory, given that these are its parent's. It throws if its `.gitignore` cannot be read. */
  async enter(directory: string): Promise<IgnoreRules> {
    const own = await patternsIn(directory);
    const levels = own ? [{ directory, patterns: own }] : [];
    for (const level of this.levels) {
      const path = relative(directory, level);
      // An inner file has included this directory again. The outer one would still exclude all that lies in it.
      const patterns = level.patterns.ignores(path)
        ? (await noPatterns()).add(level.patterns).add(`!/${path.replace(/[\\*?[\]]/g, '\\$&')}`)
        : level.patterns;
      levels.push({ directory: level.directory, patterns });
    }
    return new IgnoreRules(levels);
  }

  /** Returns the URL of the `.gitignore` that excludes an entry, if one does. A directory's URL ends in a slash. */
  excludedBy(url: string): string | undefined {
    for (const level of this.levels) {
      const { ignored, unignored } = level.patterns.test(relative(url, level));
      if (ignored || unignored) return ignored ? level.directory + IGNORE_FILE : undefined;
    }
    return undefined;
  }
}

function relative(url: string, { directory }: IgnoreLevel): string {
  return unescapeName(url.slice(directory.length)).toString();
}

async function noPatterns(): Promise<Ignore> {
  return (await import('ignore')).default(OPTIONS);
}

async function patternsIn(directory: string): Promise<Ignore | undefined> {
  let cause: string;
  try {
    const content = await readOrdinaryFile(directory + IGNORE_FILE, MAX_BYTES);
    if ('body' in content) return (await noPatterns()).add(decodeBody(content.body, 'text'));
    cause = content.tooLarge;
  } catch (error) {
    if (isGone(error)) return undefined;
    cause = diskFault(error);
  }
  throw new Error(`its ${IGNORE_FILE} cannot be read, as ${cause}`);
}
