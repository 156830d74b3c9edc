import { type Hint, HintReader } from './html-hints.js';
import type { PlacedBlock, Region } from './html-region.js';

/** A box is an element that holds text. Its blocks are those from `first` up to, but not including, `end`. */
export interface Box {
  region: Region;
  parent?: Box;
  children: Box[];
  first: number;
  end: number;
  hint?: Hint;
  /** These tell whether a descendant is the page's main element, and whether one is an article or an `<h1>`. */
  holdsMain: boolean;
  holdsArticle: boolean;
}

/** Returns the elements that hold the blocks, the root first and each before its children. */
export function outlineOf(blocks: PlacedBlock[]): Box[] {
  const hints = new HintReader();
  const boxes = new Map<Region, Box>();
  const path: Region[] = [];
  for (let index = 0; index < blocks.length; index++) {
    const { block, region } = blocks[index];
    let known: Region | undefined = region;
    for (; known !== undefined && !boxes.has(known); known = known.parent) path.push(known);
    let parent = known && boxes.get(known);
    for (let step = path.pop(); step !== undefined; step = path.pop()) {
      const box: Box = {
        region: step,
        parent,
        children: [],
        first: index,
        end: index,
        holdsMain: false,
        holdsArticle: false,
        hint: hints.hintOf(step, block),
      };
      parent?.children.push(box);
      boxes.set(step, box);
      parent = box;
    }
    if (parent !== undefined) parent.end = index + 1;
  }
  const outline = [...boxes.values()];
  for (const { parent, end, hint, region, holdsMain, holdsArticle } of outline.toReversed()) {
    if (parent === undefined) continue;
    parent.end = Math.max(parent.end, end);
    parent.holdsMain ||= holdsMain || hint?.kind === 'main';
    parent.holdsArticle ||= holdsArticle || hint?.kind === 'article' || region.name === 'h1';
  }
  return outline;
}

export type BoxRange = Pick<Box, 'first' | 'end'>;
export type BoxSum = (range: BoxRange) => number;

/** Sums a value of blocks over any box in constant time. Each value is multiplied by its weight, if it has one. */
export function summed(values: number[], weights?: Uint8Array): BoxSum {
  const sums = new Float64Array(values.length + 1);
  for (let i = 0; i < values.length; i++) sums[i + 1] = sums[i] + values[i] * (weights?.[i] ?? 1);
  return ({ first, end }) => sums[end] - sums[first];
}
