import { type BoxRange, type Box, type BoxSum, outlineOf, summed } from './html-outline.js';
import type { PlacedBlock } from './html-region.js';

// Sizes are in characters of an alphabet.
/** This much of every paragraph is not counted as prose, so that many short labels add up to nothing. */
export const SHORT_LINE = 40;
/** Less prose than this is too little to tell where a page's content is. */
export const MIN_PROSE = 100;
/** Text with more than this share in links is navigation, and not prose. */
export const LINKED = 0.6;

const IDEOGRAPHS = /[\u3040-\u9fff\uac00-\ud7af]+/g;

/** Holds the measures of a page's blocks, and which of the blocks are still taken for content. */
export class BlockSelection {
  readonly outline: Box[];
  readonly sizes: number[];
  readonly prose: number[];
  readonly kept: Uint8Array;
  /** In a manual, lists of links, linked headings and captions are part of the text. */
  readonly isManual: boolean;

  constructor(readonly blocks: PlacedBlock[]) {
    this.outline = outlineOf(blocks);
    this.sizes = blocks.map(({ block }) => sizeOf(block.text));
    this.prose = blocks.map((placed, index) => proseOf(placed, this.sizes[index]));
    this.kept = new Uint8Array(blocks.length).fill(1);
    this.isManual = blocks.some(({ hasCode }) => hasCode);
  }

  has(block: number): boolean {
    return this.kept[block] === 1;
  }

  /** Sums a value over the blocks that are still kept. */
  sum(values: number[]): BoxSum {
    return summed(values, this.kept);
  }

  drop({ first, end }: BoxRange): void {
    this.kept.fill(0, first, end);
  }

  /** Returns the index of the first `<h1>` that is still kept and is no link, or -1. */
  firstH1(): number {
    return this.blocks.findIndex(
      ({ block, linkShare }, index) =>
        block.kind === 'heading' && block.level === 1 && linkShare <= LINKED && this.has(index),
    );
  }
}

/** Terms, rows and code are short and full of links in a reference manual, and are its content all the same. */
export function isReference({ kind }: PlacedBlock['block']): boolean {
  return kind === 'code' || kind === 'row' || kind === 'term';
}

export function isNamedContent({ hint }: Box): boolean {
  return hint?.kind === 'main' || hint?.kind === 'article';
}

/** An ideograph or a syllable says about as much as three letters. */
function sizeOf(text: string): number {
  return 3 * text.length - 2 * text.replace(IDEOGRAPHS, '').length;
}

function proseOf({ block, linkShare }: PlacedBlock, size: number): number {
  if (block.kind === 'heading' || linkShare > LINKED) return 0;
  return Math.max(0, size * (1 - linkShare) - (isReference(block) ? 0 : SHORT_LINE));
}
