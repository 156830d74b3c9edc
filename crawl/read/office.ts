import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type ConvertErrorCode, formatFromBytes, initSync, toDocument } from '@firecrawl/anydoc-wasm';
import { zipSync } from 'fflate';
import { isPlaceholderTitle } from './document-title.js';
import type { Extraction } from './extraction.js';
import { FORMATS, PAGE_TYPES, type PageType } from './formats.js';
import { NO_DOCUMENT } from './sniff.js';
import { type ArchiveParts, unpack } from './office-archive.js';
import { extractionOf } from './office-blocks.js';
import { dropHiddenRuns } from './office-hidden.js';
import { metadataOf, protectionOf } from './office-metadata.js';
import { boundSheets } from './office-sheets.js';

initSync({
  module: readFileSync(createRequire(import.meta.url).resolve('@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm')),
});

export interface OfficeDocument {
  type: PageType;
  extraction: Extraction;
}

/**
 * Reads an Office, OpenDocument or EPUB file, whichever its parts show it to be. A string says why it cannot be read. A
 * slide's title is a heading, and so is a sheet's name if there are several. A slide without a title continues the
 * section before it. Hidden sheets, hidden text, the links of Excel cells and running headers are left out.
 */
export async function readOffice(body: Uint8Array): Promise<OfficeDocument | string> {
  try {
    const parts = await unpack(body);
    return typeof parts === 'string' ? parts : (protectionOf(parts) ?? convert(parts));
  } catch (error) {
    const { code, message } = error as Error & { code?: ConvertErrorCode };
    if (code === 'encrypted') return 'the document needs a password';
    if (code === 'resourceLimit') return `it is larger than a document may be: ${message}`;
    return `the document is broken: ${message.slice(0, 200)}`;
  }
}

function convert(parts: ArchiveParts): OfficeDocument | string {
  const archive = pack(parts);
  const format = formatFromBytes(archive);
  const type = PAGE_TYPES.find((each) => each === format && FORMATS[each].syntax === 'zip');
  if (type === undefined) return NO_DOCUMENT;
  const hasSheets = type === 'xlsx' || type === 'ods';
  const cut = hasSheets ? boundSheets(parts, type) : undefined;
  const isEdited = hasSheets || (type === 'docx' && dropHiddenRuns(parts));
  const extraction = extractionOf(toDocument(isEdited ? pack(parts) : archive, format));
  if (extraction.blocks.length === 0) return 'the document holds no text';

  if (type.startsWith('od')) {
    // OpenDocument resolves a link as if the file were a folder.
    for (const anchor of extraction.anchors) anchor.href = anchor.href.replace(/^\.\.\//, '');
  }
  const metadata = metadataOf(parts);
  const firstLine = extraction.blocks.find(({ text }) => !isPlaceholderTitle(text))?.text ?? '';
  const title = isPlaceholderTitle(metadata.title) ? firstLine : metadata.title;
  return { type, extraction: { ...extraction, ...metadata, title, cut } };
}

/** The converter gets an uncompressed archive of the parts that were measured, so it can unpack nothing larger. */
function pack(parts: ArchiveParts): Uint8Array {
  return zipSync(Object.fromEntries(parts), { level: 0 });
}
