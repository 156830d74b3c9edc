interface StemmedLanguage {
  /** This is the ISO 639-1 code. */
  code: string;
  /** This is the name of its Snowball algorithm. */
  algorithm: string;
  /** The language is written with these letters beyond ASCII. */
  letters: string;
  /** Words are folded before stemming. These endings get their accents back, as the algorithm needs them. */
  endings?: string;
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
  { code: 'da', algorithm: 'danish', letters: 'åæø' },
  { code: 'nl', algorithm: 'dutch', letters: 'éëï' },
  { code: 'fi', algorithm: 'finnish', letters: 'äö' },
  { code: 'fr', algorithm: 'french', letters: 'àâçèéêëîïôœùû', endings: 'ée ées ité ités ière ières èrent' },
  { code: 'de', algorithm: 'german', letters: 'äöüß' },
  { code: 'hu', algorithm: 'hungarian', letters: 'áéíóöőúüű' },
  { code: 'ga', algorithm: 'irish', letters: 'áéíóú' },
  { code: 'it', algorithm: 'italian', letters: 'àèéìòù', endings: 'ità' },
  { code: 'no', algorithm: 'norwegian', letters: 'åæø' },
  { code: 'pt', algorithm: 'portuguese', letters: 'àáâãçéêíóôõú', endings: 'ação ações ência ências ável ível' },
  { code: 'ro', algorithm: 'romanian', letters: 'ăâîșşțţ' },
  { code: 'sl', algorithm: 'slovene', letters: 'čšž' },
  { code: 'es', algorithm: 'spanish', letters: 'áéíñóúü', endings: 'ación ución logía logías ía ías ían' },
  { code: 'sv', algorithm: 'swedish', letters: 'åäö' },
  { code: 'tr', algorithm: 'turkish', letters: 'âçğıîöşûü' },
];

/** Returns the primary subtag of a language tag in lower case, such as `pt` for `pt-BR`, or '' for an invalid tag. */
export function primaryLanguage(tag: string): string {
  const primary = /^\s*([a-z]{2,3})(?:$|[-_,\s])/i.exec(tag)?.[1].toLowerCase() ?? '';
  if (primary === 'nb' || primary === 'nn') return 'no';
  return primary === 'und' ? '' : primary;
}

export function stemmerOf(language: string): number {
  const primary = primaryLanguage(language);
  const stemmer = LATIN_LANGUAGES.findIndex(({ code }) => code === primary);
  return Math.max(0, stemmer);
}
