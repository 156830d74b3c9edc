import type { ArchiveParts } from './office-archive.js';

const WORD_TEXT = /^word\/(?:document\d*|footnotes|endnotes)\.xml$/;
const VANISH = /<w:vanish(?:\s+w:val=["'](?:1|true|on)["'])?\s*\/>/;
const RUN_START = /(?=<w:r[\s>])/;
const TEXT = /(<w:t(?:\s[^<>]*)?>)[^<]+/g;

/** Empties the runs that Word hides, which the converter would read. Returns whether there were any. */
export function dropHiddenRuns(parts: ArchiveParts): boolean {
  let isEdited = false;
  for (const [name, bytes] of parts) {
    if (!WORD_TEXT.test(name) || !bytes.includes('<w:vanish')) continue;
    // Latin-1 maps each byte to a character and back, and only ASCII is matched.
    const runs = bytes.toString('latin1').split(RUN_START);
    parts.set(name, Buffer.from(runs.map((run) => (isHidden(run) ? run.replace(TEXT, '$1') : run)).join(''), 'latin1'));
    isEdited = true;
  }
  return isEdited;
}

/** Only the run's present properties count: not those before a tracked change, nor those of the next paragraph's mark. */
function isHidden(run: string): boolean {
  return VANISH.test(run.split(/<\/w:r>|<w:rPrChange|<w:pPr/, 1)[0]);
}
