import type { Block } from './blocks.js';
import type { RawImage } from './references.js';
import type { Attributes } from './visibility.js';

/** A region is an element with a link to its parent. Only those that hold text or an image outlive their end tag. */
export interface Region {
  name: string;
  attributes: Attributes;
  parent?: Region;
  depth: number;
}

/** A placed block is a block with the evidence that tells content from furniture. */
export interface PlacedBlock {
  block: Block;
  /** This is the innermost element that holds all of the block's text. */
  region: Region;
  /** This is the share of the text that lies in links, from 0 to 1. */
  linkShare: number;
  /** Some of the text is marked as code. */
  hasCode: boolean;
  /** This is the first text that lies in a button. */
  control?: string;
}

export interface PlacedImage {
  image: RawImage;
  region: Region;
}

export function commonAncestor(a: Region, b: Region): Region {
  while (a !== b) {
    if (a.depth >= b.depth) a = a.parent ?? b;
    else b = b.parent ?? a;
  }
  return a;
}
