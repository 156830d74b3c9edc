const HELVETICA = '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>';

export function pdfOf(lines: string[], title: string) {
  return pdfOfPages([lines.map((line) => `(${line}) Tj T*`).join(' ')], title);
}

/** Each page is given as text operators, which start at the top in 12 points. */
export function pdfOfPages(pages: string[], title = '', font = HELVETICA) {
  const link = (uri: string) => `<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(${uri})>>>>`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R/Lang(en-GB)>>',
    `<</Type/Pages/Kids[${pages.map((_, i) => `${5 + 2 * i} 0 R`).join(' ')}]/Count ${pages.length}>>`,
    font,
    `<</Title(${title})/CreationDate(D:20240131120000+01'00')>>`,
    ...pages.flatMap((operators, i) => {
      const content = `BT /F 12 Tf 14 TL 50 700 Td ${operators} ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents ${6 + 2 * i} 0 R/Resources<</Font<</F 3 0 R>>>>
          /Annots[${['http://other.test/x', 'next.pdf', 'javascript:x'].map(link).join('')}]>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, i) => {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  return `${file}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R/Info 4 0 R>>\nstartxref\n${file.length}\n%%EOF`;
}
