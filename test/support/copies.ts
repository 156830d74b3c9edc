import { type Block, joinBlocks, paragraph } from '../../crawl/read/blocks.js';
import type { PageCopy } from '../../node/mod.js';
import { sectionsOf } from '../../node/search/coordinator/outline.js';

/** A page with a block of every kind that HTML gives. */
export const MANUAL: Block[] = [
  { kind: 'heading', level: 1, text: 'Kilns' },
  paragraph('Fire slowly.\nCool *more* slowly.'),
  { kind: 'heading', level: 2, anchor: 'load', text: 'Loading' },
  { kind: 'item', level: 1, ordered: true, text: 'Stack the shelves' },
  { kind: 'item', level: 2, text: 'bisque' },
  { kind: 'item', level: 2, text: 'glaze' },
  { kind: 'item', level: 1, ordered: true, text: 'Set the timer' },
  { kind: 'code', text: 'if hot:\n    wait()' },
  { kind: 'item', level: 1, ordered: true, text: 'Shut the door' },
  { kind: 'heading', level: 3, text: 'Cones' },
  { kind: 'row', header: true, text: 'Cone\t°C' },
  { kind: 'row', text: '04\t1063 | 1070' },
  { kind: 'heading', level: 2, text: 'Firing' },
  { kind: 'quotation', text: 'Patience.' },
  { kind: 'quotation', text: 'Then more.' },
  { kind: 'term', anchor: 'kiln.fire', text: 'fire(max_heat)' },
  paragraph('Starts the kiln.'),
];

export function copyOf(found: Block[]): PageCopy {
  const { text, blocks } = joinBlocks(found, '\n\n');
  return { url: 'https://example.org/kilns', title: 'Kilns', text, blocks, sections: sectionsOf(text, blocks) };
}
