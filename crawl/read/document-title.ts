/** These match what programs put in a title field when the author gave no title. */
const PLACEHOLDERS = [
  /^[^\p{L}\p{N}]*$/u,
  /^microsoft (?:office )?(?:word|powerpoint|excel) - /i,
  /\.(?:docx?|pptx?|xlsx?|od[tps]|dvi|indd|pdf|e?ps|qx[dp]|rtf|tex|txt|cdr|pmd|fm|pages|key)$|^[a-z]:\\/i,
  /^\(?(?:untitled|unknown|unspecified|anonymous|no title|title|unbenannt|ohne titel|sans titre|sin título|senza titolo|無題|无标题)(?:[ -]?(?:document|presentation|spreadsheet))?[ -]?\d*\)?$/i,
  /^(?:(?:word )?do[ck]ument[oe]?|pr[eéä]sentation|book|mappe|sheet|tabelle|feuil|hoja|slide|folie|diapositiv[ae]|layout|print|no slide title|презентация|слайд|лист|幻灯片|スライド) ?\d*$/i,
  /^(?:(?:pr[eéä]sentation|presentaci[oó]n|presentazione|apresentação|prezentacja|презентация)(?: standard| programu)?(?: d[eio])? powerpoint|powerpoint[ -](?:pr[eä]sentati(?:on|e)|プレゼンテーション|演示文稿|프레젠테이션))$/i,
];

/** Libraries that write documents fill in a description too, which would stand in for the text in results. */
export function descriptionOf(field: string): string {
  return isPlaceholderTitle(field) || /^(?:generated|created) (?:by|using|with) \S+$/i.test(field) ? '' : field;
}

export function isPlaceholderTitle(title: string): boolean {
  return PLACEHOLDERS.some((pattern) => pattern.test(title));
}
