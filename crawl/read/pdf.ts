import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { getDocumentProxy } from 'unpdf';
import type { Block } from './blocks.js';
import { parseDate } from './date.js';
import { descriptionOf, isPlaceholderTitle } from './document-title.js';
import { emptyExtraction, type Extraction } from './extraction.js';
import { PdfLayout, type PdfLine, pdfLinesOf } from './pdf-layout.js';
import { MAX_LINKS } from './references.js';
import { MAX_TEXT, TEXT_CUT } from './text.js';

const MAX_PAGES = 1000;
const TITLE_BLOCKS = 5;
/** A Chinese, Japanese or Korean font may only name its table of characters. pdfjs-dist is installed for those tables. */
const CMAPS = `${dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'))}/cmaps/`;
const OPTIONS = { verbosity: 0, isEvalSupported: false, cMapUrl: CMAPS, standardFontDataUrl: undefined };

type PdfDocument = Awaited<ReturnType<typeof getDocumentProxy>>;

export async function readPdf(body: Uint8Array): Promise<Extraction | string> {
  let document: PdfDocument | undefined;
  try {
    // pdf.js takes over the buffer that it is given, so it gets a copy.
    document = await getDocumentProxy(new Uint8Array(body), OPTIONS);
    const extraction = emptyExtraction();
    const pages = await readPages(document, extraction);
    if (pages.every((lines) => lines.length === 0)) return 'the PDF holds no text; it may be a scan';
    layOut(pages, extraction);
    const info = (await document.getMetadata()).info as Record<string, unknown>;
    const field = (name: string): string => (typeof info[name] === 'string' ? info[name].trim() : '');
    if (!isPlaceholderTitle(field('Title'))) extraction.title = field('Title');
    extraction.description = descriptionOf(field('Subject'));
    extraction.language = field('Language');
    extraction.published = pdfDate(field('CreationDate'));
    extraction.modified = pdfDate(field('ModDate'));
    return extraction;
  } catch (error) {
    const { name, message } = error as Error;
    return name === 'PasswordException' ? 'the PDF needs a password' : `the PDF is broken: ${message}`;
  } finally {
    await document?.destroy();
  }
}

/** Returns the lines of each page. Links, and the limit at which reading stopped, go into `extraction`. */
async function readPages(document: PdfDocument, extraction: Extraction): Promise<PdfLine[][]> {
  const pages: PdfLine[][] = [];
  let length = 0;
  for (let number = 1; number <= document.numPages; number++) {
    if (number > MAX_PAGES || length > MAX_TEXT) {
      extraction.cut = number > MAX_PAGES ? `only the first ${MAX_PAGES} pages were read` : TEXT_CUT;
      break;
    }
    const page = await document.getPage(number);
    const { items } = await page.getTextContent();
    const lines = pdfLinesOf(items.filter((item) => 'str' in item));
    pages.push(lines);
    for (const { text } of lines) length += text.length;
    for (const { url, unsafeUrl } of (await page.getAnnotations()) as { url?: string; unsafeUrl?: string }[]) {
      // pdf.js calls a relative link unsafe. Like any other, it is kept only if it resolves to http or https.
      const href = url ?? unsafeUrl;
      if (href && extraction.anchors.length <= MAX_LINKS) extraction.anchors.push({ href, text: '', endorsed: true });
    }
    page.cleanup();
  }
  return pages;
}

/** Fills in the blocks and headings, and a title from the first page that has text. */
function layOut(pages: PdfLine[][], extraction: Extraction): void {
  const layout = new PdfLayout(pages);
  for (const [i, lines] of pages.entries()) {
    const blocks = layout.blocksOf(lines);
    extraction.blocks.push({ kind: 'page', level: i + 1, anchor: `page=${i + 1}`, text: '' });
    for (const block of blocks) {
      extraction.blocks.push(block);
      if (block.kind === 'heading') extraction.headings.push(block.text);
    }
    extraction.title ||= largestHeading(blocks) ?? lines.at(0)?.text ?? '';
    layout.notePageBreak(lines.at(-1), pages.at(i + 1)?.at(0));
  }
  extraction.rest = [...layout.otherSpellings].join(' ');
}

/** A title may follow a journal's name or a date, but a heading further down belongs to a section. */
function largestHeading(blocks: Block[]): string | undefined {
  const headings = blocks.slice(0, TITLE_BLOCKS).filter(({ kind }) => kind === 'heading');
  return headings.sort((a, b) => (a.level ?? 0) - (b.level ?? 0)).at(0)?.text;
}

/** Parses a PDF date such as `D:20240131120000+01'00'`. */
function pdfDate(text: string): number | undefined {
  const match = /^(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?)?/.exec(text);
  if (match === null) return undefined;
  const [, year, month, day, hour = '00', minute = '00', second = '00', zone = '+00', zoneMinute = '00'] = match;
  return parseDate(`${year}-${month}-${day}T${hour}:${minute}:${second}${zone}:${zoneMinute}`);
}
