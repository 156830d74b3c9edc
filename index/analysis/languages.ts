interface StemmedLanguage {
  /** This is the ISO 639-1 code. */
  code: string;
  /** This is the name of its algorithm: Snowball's, or one in light-stemmers.ts. */
  algorithm: string;
  /** The language is written with these letters beyond ASCII. */
  letters: string;
  /** Words are folded before stemming. These endings get their accents back, as the algorithm needs them. */
  endings?: string;
  /** The languages with these codes share the row. */
  others?: string[];
  /** The language writes a compound as one word. */
  compounds?: true;
}

/**
 * A page's stemmer is an index into this table, and says how its words in Latin script are stemmed. Indexes store it,
 * so rows must keep their places. Pages in other languages use English, as most Latin words amid Russian are English.
 */
export const LATIN_LANGUAGES: readonly StemmedLanguage[] = [
  { code: 'en', algorithm: 'english', letters: '' },
  { code: 'eu', algorithm: 'basque', letters: 'ñ' },
  { code: 'ca', algorithm: 'catalan', letters: 'àçèéíïòóúü', endings: 'ació' },
  { code: 'cs', algorithm: 'czech', letters: 'áčďéěíňóřšťúůýž' },
  { code: 'da', algorithm: 'danish', letters: 'åæø', compounds: true },
  { code: 'nl', algorithm: 'dutch', letters: 'éëï', compounds: true },
  { code: 'fi', algorithm: 'finnish', letters: 'äö', compounds: true },
  { code: 'fr', algorithm: 'french', letters: 'àâçèéêëîïôœùû', endings: 'ée ées ité ités ière ières èrent' },
  { code: 'de', algorithm: 'german', letters: 'äöüß', compounds: true },
  { code: 'hu', algorithm: 'hungarian', letters: 'áéíóöőúüű', compounds: true },
  { code: 'ga', algorithm: 'irish', letters: 'áéíóú' },
  { code: 'it', algorithm: 'italian', letters: 'àèéìòù', endings: 'ità' },
  { code: 'no', algorithm: 'norwegian', letters: 'åæø', compounds: true },
  { code: 'pt', algorithm: 'portuguese', letters: 'àáâãçéêíóôõú', endings: 'ação ações ência ências ável ível' },
  { code: 'ro', algorithm: 'romanian', letters: 'ăâîșşțţ' },
  { code: 'sl', algorithm: 'slovene', letters: 'čšž' },
  { code: 'es', algorithm: 'spanish', letters: 'áéíñóúü', endings: 'ación ución logía logías ía ías ían' },
  { code: 'sv', algorithm: 'swedish', letters: 'åäö', compounds: true },
  { code: 'tr', algorithm: 'turkish', letters: 'âçğıîöşûü' },
  { code: 'pl', algorithm: 'polish', letters: 'ąćęłńóśźż' },
  // These have no stemmer of their own, but differ from English in that a dot sets off thousands.
  { code: 'id', algorithm: 'english', letters: '', others: ['bs', 'el', 'hr', 'is', 'mk', 'sr', 'vi'] },
];

/** Returns the mask of the stemmers whose languages pass the test. */
export function stemmersWhere(test: (language: StemmedLanguage) => boolean): number {
  return LATIN_LANGUAGES.reduce((mask, language, stemmer) => mask | (Number(test(language)) << stemmer), 0);
}

/** Returns the primary subtag of a language tag in lower case, such as `pt` for `pt-BR`, or '' for an invalid tag. */
export function primaryLanguage(tag: string): string {
  const primary = /^\s*([a-z]{2,3})(?:$|[-_,\s])/i.exec(tag)?.[1].toLowerCase() ?? '';
  if (primary === 'nb' || primary === 'nn') return 'no';
  return primary === 'und' ? '' : primary;
}

export function stemmerOf(language: string): number {
  const primary = primaryLanguage(language);
  const stemmer = LATIN_LANGUAGES.findIndex(({ code, others }) => code === primary || others?.includes(primary));
  return Math.max(0, stemmer);
}
