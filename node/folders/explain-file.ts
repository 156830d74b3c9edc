import { shownAddress } from '../runtime/file-url.js';
import { diskFault, kindOf, statsOf } from './disk.js';
import { IgnoreRules } from './ignore-rules.js';
import { whyLeftOut } from './selection.js';

/** Follows a path down from its folder, and says what keeps it out of the index, if anything on disk does. */
export async function whyNotSelected(url: string, root: string, dataFolder?: string): Promise<string | undefined> {
  let at = root;
  try {
    let rules = await IgnoreRules.above(root);
    for (const name of url.slice(root.length).split('/').filter(Boolean)) {
      rules = await rules.enter(at);
      at += name;
      const kind = kindOf(await statsOf(at));
      if (kind === 'directory') at += '/';
      const reason = whyLeftOut(at, kind, rules, dataFolder);
      if (reason !== undefined) return `${at === url ? 'It' : shownAddress(at)} ${reason}.`;
      if (kind === 'file') return at === url ? undefined : 'It does not exist.';
    }
    return 'It is a folder; ask about a file in it.';
  } catch (error) {
    return `${at === url ? 'It' : shownAddress(at)} cannot be read: ${diskFault(error)}.`;
  }
}
