import type { Block as Node, Document, Inline, Table } from '@firecrawl/anydoc-wasm';
import type { BlockStyle } from './blocks.js';
import { emptyExtraction, type Extraction } from './extraction.js';
import { MAX_LINKS } from './references.js';
import { oneLine } from './text.js';

const PARAGRAPH: BlockStyle = { kind: 'paragraph' };
/** Books and slides have no footnotes of their own. They link a raised mark to the note. */
const NOTE_MARK = /^(?:\d{1,3}|[a-z])$/;

/** Flattens the converter's tree into blocks, headings and links. Footnotes follow the text. */
export function extractionOf(document: Document): Extraction {
  const extraction = emptyExtraction();
  const nodes = [...document.blocks, ...document.notes.flatMap((note) => note.blocks)];
  new TreeFlattener(extraction).add(nodes, PARAGRAPH);
  return extraction;
}

class TreeFlattener {
  constructor(private readonly extraction: Extraction) {}

  /** `style` is the one that a paragraph takes at this place in the tree. */
  add(nodes: Node[], style: BlockStyle): void {
    for (const node of nodes) {
      if (node.list) {
        const level = style.kind === 'item' ? (style.level ?? 0) + 1 : 1;
        const item: BlockStyle = { kind: 'item', level, ...(node.list.marker !== 'bullet' && { ordered: true }) };
        for (const { blocks } of node.list.items) this.add(blocks, item);
      } else if (node.table) this.#addTable(node.table, style);
      else if (node.blocks) this.add(node.blocks, { kind: 'quotation' });
      else if (node.kind === 'codeBlock') this.#push({ kind: 'code' }, node.text?.trimEnd() ?? '');
      else if (node.kind === 'heading') {
        const text = this.#textOf([node]);
        this.#push({ kind: 'heading', level: Math.min(6, node.level ?? 1) }, text);
        if (text !== '') this.extraction.headings.push(text);
      } else this.#push(style, this.#textOf([node]));
    }
  }

  #addTable({ grid, headerRows, kind }: Table, style: BlockStyle): void {
    for (const [i, row] of grid.entries()) {
      const cells = row.map((slot) => slot.cell?.blocks ?? []);
      if (kind === 'layout') this.add(cells.flat(), style);
      else {
        const text = cells.map((cell) => this.#textOf(cell)).join('\t');
        this.#push({ kind: 'row', ...(i < headerRows && { header: true }) }, text.trimEnd());
      }
    }
  }

  #push(style: BlockStyle, text: string): void {
    if (text !== '') this.extraction.blocks.push({ ...style, text });
  }

  /** Returns all the text in the nodes as one line. */
  #textOf(nodes: Node[]): string {
    const texts = nodes.map(({ content, text, blocks, list, table }) => {
      if (content) return this.#inlineText(content);
      const cells = table?.grid.flat().flatMap((slot) => slot.cell?.blocks ?? []);
      return text ?? this.#textOf(blocks ?? cells ?? list?.items.flatMap((item) => item.blocks) ?? []);
    });
    return oneLine(texts.join(' '));
  }

  #inlineText(inlines: Inline[]): string {
    const { anchors } = this.extraction;
    const texts = inlines.map(({ text, content, target, kind }, i) => {
      if (kind === 'noteRef') return /^[\p{L}\p{N}]/u.test(inlines.at(i + 1)?.text ?? '') ? ' ' : '';
      if (content === undefined) return text ?? (kind === 'anchor' ? '' : ' ');
      const label = this.#inlineText(content);
      if (target?.kind === 'anchor' && NOTE_MARK.test(label)) return ` ${label} `;
      if (target && target.kind !== 'anchor' && anchors.length <= MAX_LINKS) {
        anchors.push({ href: target.value, text: label, endorsed: true });
      }
      return label;
    });
    return texts.join('');
  }
}
