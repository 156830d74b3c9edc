import type { ArchiveParts } from './office-archive.js';

/** The converter needs about 25 times the size of a sheet's XML in memory, so only this much of it is read. */
const MAX_SHEET_MIB = 8;
const EXCEL_SHEET = /^xl\/worksheets\/[^/]+\.xml$/;
/** The converter fills in a sheet's whole rectangle. Past this many cells, a mostly empty one is closed up. */
const MAX_SPARSE_CELLS = 100_000;
/** A row or cell of OpenDocument can stand for a million equal ones, which give a search nothing new. */
const MAX_REPEATS = 16;

/** Makes the sheets in `parts` small enough to convert. Returns words for `why` if rows were left out. */
export function boundSheets(parts: ArchiveParts, type: 'xlsx' | 'ods'): string | undefined {
  const names = type === 'ods' ? ['content.xml'] : [...parts.keys()].filter((name) => EXCEL_SHEET.test(name));
  const sizeOf = (name: string): number => parts.get(name)?.length ?? 0;
  let budget = MAX_SHEET_MIB * 2 ** 20;
  let isCut = false;
  // Small sheets come first, and leave what they do not need to the large ones.
  for (const [i, name] of names.sort((a, b) => sizeOf(a) - sizeOf(b)).entries()) {
    // Latin-1 maps each byte to a character and back, and only ASCII is edited.
    const whole = parts.get(name)?.toString('latin1') ?? '';
    const xml = firstRows(whole, Math.floor(budget / (names.length - i)), type);
    isCut ||= xml !== whole;
    budget -= xml.length;
    parts.set(name, Buffer.from(type === 'ods' ? withFewRepeats(xml) : withoutWideGaps(xml), 'latin1'));
  }
  return isCut ? `only the rows in the first ${MAX_SHEET_MIB} MiB of its unpacked sheets were read` : undefined;
}

function firstRows(xml: string, length: number, type: 'xlsx' | 'ods'): string {
  if (xml.length <= length) return xml;
  const [rowEnd, closing] =
    type === 'ods'
      ? ['</table:table-row>', '</table:table></office:spreadsheet></office:body></office:document-content>']
      : ['</row>', '</sheetData></worksheet>'];
  const end = xml.lastIndexOf(rowEnd, length);
  return end < 0 ? xml : xml.slice(0, end) + rowEnd + closing;
}

function withFewRepeats(xml: string): string {
  return xml.replace(
    /(:number-(?:rows|columns)-repeated=["'])(\d+)/g,
    (_, name: string, count: string) => name + Math.min(Number(count), MAX_REPEATS),
  );
}

/** A cell or row without a position follows the one before it. */
function withoutWideGaps(xml: string): string {
  let [cells, rows, columns] = [0, 0, 0];
  for (const [, letters, row] of xml.matchAll(/ r="([A-Z]{1,3})(\d+)"/g)) {
    cells++;
    rows = Math.max(rows, Number(row));
    columns = Math.max(
      columns,
      letters.split('').reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0),
    );
  }
  const isSparse = rows * columns > Math.max(MAX_SPARSE_CELLS, 2 * cells);
  return isSparse ? xml.replace(/ r="[A-Z]{0,3}\d+"|<mergeCell ref="[\w:]*" ?\/>/g, '') : xml;
}
