import { strToU8, zipSync } from 'fflate';

const OOXML = 'http://schemas.openxmlformats.org';
const RELATION = `${OOXML}/officeDocument/2006/relationships`;
const DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/"';
const ODF = Object.entries({ office: 'office', text: 'text', table: 'table', draw: 'drawing', meta: 'meta' })
  .map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`)
  .join(' ');

/** These are a file's parts by name. */
export type Parts = Record<string, string | Uint8Array>;

export function zipOf(parts: Parts): Buffer {
  const entries = Object.entries(parts).map(([name, part]) => [name, typeof part === 'string' ? strToU8(part) : part]);
  return Buffer.from(zipSync(Object.fromEntries(entries) as Record<string, Uint8Array>, { level: 1 }));
}

function relations(...targets: [type: string, target: string][]): string {
  const each = targets.map(([type, target], i) => {
    const mode = type === 'hyperlink' ? ' TargetMode="External"' : '';
    return `<Relationship Id="r${i}" Type="${RELATION}/${type}" Target="${target}"${mode}/>`;
  });
  return `<Relationships xmlns="${OOXML}/package/2006/relationships">${each.join('')}</Relationships>`;
}

function ooxml(main: string, type: string, xml: string): Parts {
  return {
    '[Content_Types].xml': `<Types xmlns="${OOXML}/package/2006/content-types"><Override PartName="/${main}"
      ContentType="application/vnd.openxmlformats-officedocument.${type}.main+xml"/></Types>`,
    '_rels/.rels': relations(['officeDocument', main]),
    [main]: xml,
  };
}

export function properties(fields: string): Parts {
  return { 'docProps/core.xml': `<coreProperties ${DC}>${fields}</coreProperties>` };
}

export function wordParagraph(text: string, style = ''): string {
  return `<w:p><w:pPr>${style}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
}

/** The relation `r0` is a link to `next.html`. */
export function docx(body: string): Parts {
  const xmlns = `xmlns:w="${OOXML}/wordprocessingml/2006/main" xmlns:r="${RELATION}"`;
  return {
    ...ooxml(
      'word/document.xml',
      'wordprocessingml.document',
      `<w:document ${xmlns}><w:body>${body}</w:body></w:document>`,
    ),
    'word/_rels/document.xml.rels': relations(['hyperlink', 'next.html'], ['styles', 'styles.xml']),
    'word/styles.xml': `<w:styles ${xmlns}><w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 2"/></w:style></w:styles>`,
  };
}

export function pptx(title: string): Parts {
  const xmlns = `xmlns:p="${OOXML}/presentationml/2006/main" xmlns:a="${OOXML}/drawingml/2006/main" xmlns:r="${RELATION}"`;
  const main = `<p:presentation ${xmlns}><p:sldIdLst><p:sldId id="256" r:id="r0"/></p:sldIdLst></p:presentation>`;
  return {
    ...ooxml('ppt/presentation.xml', 'presentationml.presentation', main),
    'ppt/_rels/presentation.xml.rels': relations(['slide', 'slides/slide1.xml']),
    'ppt/slides/slide1.xml': `<p:sld ${xmlns}><p:cSld><p:spTree><p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr>
      <p:txBody><a:p><a:r><a:t>${title}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`,
  };
}

/** Each cell, named like `B7`, is in a row of its own. */
export function xlsx(cells: Record<string, string>): Parts {
  const xmlns = `xmlns="${OOXML}/spreadsheetml/2006/main" xmlns:r="${RELATION}"`;
  const rows = Object.entries(cells).map(
    ([at, text]) => `<row r="${at.replace(/\D+/, '')}"><c r="${at}" t="inlineStr"><is><t>${text}</t></is></c></row>`,
  );
  const main = `<workbook ${xmlns}><sheets><sheet name="Birds" sheetId="1" r:id="r0"/></sheets></workbook>`;
  return {
    ...ooxml('xl/workbook.xml', 'spreadsheetml.sheet', main),
    'xl/_rels/workbook.xml.rels': relations(['worksheet', 'worksheets/sheet1.xml']),
    'xl/worksheets/sheet1.xml': `<worksheet ${xmlns}><sheetData>${rows.join('')}</sheetData></worksheet>`,
  };
}

export function openDocument(kind: 'text' | 'presentation' | 'spreadsheet', body: string, meta = ''): Parts {
  return {
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    'content.xml': `<office:document-content ${ODF} xmlns:xlink="http://www.w3.org/1999/xlink"><office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
    'meta.xml': `<office:document-meta ${ODF} ${DC}><office:meta>${meta}</office:meta></office:document-meta>`,
  };
}

export function ods(texts: string[], repeats = 1): Parts {
  const rows = texts.map(
    (text) => `<table:table-row table:number-rows-repeated="${repeats}"><table:table-cell office:value-type="string"
      table:number-columns-repeated="${repeats}"><text:p>${text}</text:p></table:table-cell></table:table-row>`,
  );
  return openDocument('spreadsheet', `<table:table>${rows.join('')}</table:table>`);
}

export function epub(body: string, metadata = ''): Parts {
  return {
    mimetype: 'application/epub+zip',
    'META-INF/container.xml': `<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
      <rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>`,
    'book.opf': `<package xmlns="http://www.idpf.org/2007/opf" ${DC}><metadata>${metadata}</metadata><manifest>
      <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>`,
    'a.xhtml': `<html xmlns="http://www.w3.org/1999/xhtml"><body>${body}</body></html>`,
  };
}

/** Returns a file of each format that holds just this text. */
export function officeFilesOf(text: string) {
  const slide = `<draw:page><draw:frame><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame></draw:page>`;
  return {
    docx: zipOf(docx(wordParagraph(text))),
    pptx: zipOf(pptx(text)),
    xlsx: zipOf(xlsx({ A1: text })),
    odt: zipOf(openDocument('text', `<text:p>${text}</text:p>`)),
    odp: zipOf(openDocument('presentation', slide)),
    ods: zipOf(ods([text])),
    epub: zipOf(epub(`<p>${text}</p>`)),
  };
}

/** Returns the archive with another unpacked size stated for its last part. */
export function withStatedSize(zip: Buffer, size: number): Buffer {
  const copy = Buffer.from(zip);
  copy.writeUInt32LE(size, copy.lastIndexOf('PK\x01\x02') + 24);
  return copy;
}
