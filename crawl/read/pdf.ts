import { getDocumentProxy } from 'unpdf';
import { paragraph } from './blocks.js';
import { parseDate } from './date.js';
import { emptyExtraction, type Extraction } from './extraction.js';
import { MAX_LINKS } from './references.js';
import { linesOf, MAX_TEXT, TEXT_CUT } from './text.js';

const MAX_PAGES = 1000;
/** Matches what programs put in the title field when the author gave no title. */
const NO_TITLE = /^(?:untitled.*|microsoft word - .*|.*\.(?:docx?|dvi|indd|odt|pdf|qxd|rtf|tex))?$/i;

type PdfDocument = Awaited<ReturnType<typeof getDocumentProxy>>;

export async function readPdf(body: Uint8Array): Promise<Extraction | string> {
  let document: PdfDocument | undefined;
  try {
    // pdf.js takes over the buffer that it is given, so it gets a copy.
    document = await getDocumentProxy(new Uint8Array(body), { verbosity: 0, isEvalSupported: false });
    const extraction = await readPages(document);
    if (extraction.blocks.length === 0) return 'the PDF holds no text; it may be a scan';
    const info = (await document.getMetadata()).info as Record<string, unknown>;
    const field = (name: string): string => (typeof info[name] === 'string' ? info[name].trim() : '');
    extraction.title = NO_TITLE.test(field('Title')) ? extraction.blocks[0].text : field('Title');
    extraction.description = field('Subject');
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

async function readPages(document: PdfDocument): Promise<Extraction> {
  const extraction = emptyExtraction();
  let length = 0;
  for (let number = 1; number <= document.numPages; number++) {
    if (number > MAX_PAGES) return { ...extraction, cut: `only the first ${MAX_PAGES} pages were read` };
    if (length > MAX_TEXT) return { ...extraction, cut: TEXT_CUT };
    const page = await document.getPage(number);
    const { items } = await page.getTextContent();
    const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    // Typesetting breaks words at the ends of lines.
    for (const line of linesOf(text.replace(/(?<=\p{Ll})[-\u00ad]\n(?=\p{Ll})/gu, '')))
      extraction.blocks.push(paragraph(line));
    length += text.length;
    for (const { url, unsafeUrl } of (await page.getAnnotations()) as { url?: string; unsafeUrl?: string }[]) {
      // pdf.js calls a relative link unsafe. Like any other, it is kept only if it resolves to http or https.
      const href = url ?? unsafeUrl;
      if (href && extraction.anchors.length <= MAX_LINKS) extraction.anchors.push({ href, text: '', endorsed: true });
    }
    page.cleanup();
  }
  return extraction;
}

/** Parses a PDF date such as `D:20240131120000+01'00'`. */
function pdfDate(text: string): number | undefined {
  const match = /^(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?)?/.exec(text);
  if (match === null) return undefined;
  const [, year, month, day, hour = '00', minute = '00', second = '00', zone = '+00', zoneMinute = '00'] = match;
  return parseDate(`${year}-${month}-${day}T${hour}:${minute}:${second}${zone}:${zoneMinute}`);
}
