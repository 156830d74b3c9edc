import { z } from 'zod';
import type { BlockSpan, Page } from '../../crawl/mod.js';
import {
  BLOCK_KINDS,
  blocksFault,
  MAX_ANCHOR_LENGTH,
  MAX_BLOCK_LEVEL,
  MAX_BLOCKS,
  rangeFault,
} from '../../protocol/mod.js';

const MAX_UINT32 = 0xffffffff;
/** Terminal colour codes are removed from text, because their last letter would stick to the next word. */
// oxlint-disable-next-line no-control-regex
export const COLOUR_CODE: RegExp = /\x1b\[[\d;]*m/g;

export const flag = z.boolean({ error: 'must be true or false' }).nullish();

/** The length is checked before the items, because each bad item of a huge list would produce its own error. */
export const list = <T>(item: z.ZodType<T>, most = 50_000): z.ZodType<T[] | null | undefined> =>
  z
    .array(z.unknown(), { error: 'must be an array' })
    .max(most, { error: `must have at most ${most} items`, abort: true })
    .pipe(z.array(item))
    .nullish();

function wholeNumber(least: number, most: number): z.ZodInt {
  const form = { error: `must be a whole number from ${least} to ${most}` };
  return z.int(form).min(least, form).max(most, form);
}

const RANGE_FORM = { error: 'must be an object with a start and an end' };
const ANCHOR_FORM = { error: `must be a string of at most ${MAX_ANCHOR_LENGTH} characters` };
const offsets = { start: wholeNumber(0, MAX_UINT32), end: wholeNumber(0, MAX_UINT32) };
const BLOCK = z.object(
  {
    kind: z.enum(BLOCK_KINDS, { error: `must be one of ${BLOCK_KINDS.join(', ')}` }),
    ...offsets,
    level: wholeNumber(1, MAX_BLOCK_LEVEL).nullish(),
    anchor: z.string(ANCHOR_FORM).max(MAX_ANCHOR_LENGTH, ANCHOR_FORM).nullish(),
    ordered: flag,
    header: flag,
  },
  { error: 'must be an object with a kind, a start and an end' },
);

/** These fields of a line say how its text is divided, how it may be quoted, and what read it. */
export const STRUCTURE = z.object({
  blocks: list(BLOCK, MAX_BLOCKS),
  unquotable: list(z.object(offsets, RANGE_FORM), MAX_BLOCKS),
  maxSnippet: wholeNumber(-1, MAX_UINT32).nullish(),
  extractor: wholeNumber(0, MAX_UINT32).nullish(),
});

type PageStructure = Pick<Page, 'text' | 'blocks' | 'unquotable' | 'maxSnippet' | 'extractor'>;

/** Returns the text with its structure, or why they do not fit. A text that offsets point into is left as it is. */
export function structureOf(line: z.output<typeof STRUCTURE> & { text: string }): PageStructure | { fault: string } {
  const { text } = line;
  const blocks = (line.blocks ?? []).map(({ kind, start, end, level, anchor, ordered, header }): BlockSpan => ({
    kind,
    start,
    end,
    level: level ?? undefined,
    anchor: anchor ?? undefined,
    ordered: ordered ?? undefined,
    header: header ?? undefined,
  }));
  const unquotable = line.unquotable ?? [];
  const fault = blocks.length > 0 ? blocksFault(text, blocks) : undefined;
  if (fault !== undefined) return { fault: `"blocks" do not fit "text": ${fault}; correct them, or leave them out` };
  for (const [i, range] of unquotable.entries()) {
    const misfit = rangeFault(text, range);
    if (misfit !== undefined) return { fault: `"unquotable[${i}]" ${misfit}; correct it` };
  }
  return {
    text: blocks.length + unquotable.length > 0 ? text : text.replace(COLOUR_CODE, ''),
    blocks,
    unquotable,
    maxSnippet: line.maxSnippet ?? undefined,
    extractor: line.extractor ?? undefined,
  };
}
