import { paragraph } from './blocks.js';
import { emptyExtraction, type Extraction } from './extraction.js';
import { clip, linesOf, MAX_TEXT, TEXT_CUT } from './text.js';

/** The title is the first line that has a letter or a digit. URLs in the text are not links. */
export function readPlainText(text: string): Extraction {
  const lines = linesOf(clip(text, MAX_TEXT));
  const title = lines.find((line) => /[\p{L}\p{N}]/u.test(line)) ?? '';
  return {
    ...emptyExtraction(),
    title,
    blocks: lines.map(paragraph),
    cut: text.length > MAX_TEXT ? TEXT_CUT : undefined,
  };
}
