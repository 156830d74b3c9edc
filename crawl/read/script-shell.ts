import type { PlacedBlock, Region } from './html-region.js';
import type { Attributes } from './visibility.js';

const MOUNT_ID =
  /^(?:[\w-]+[-_])?_*(?:app|application|root|next|nuxt|gatsby|svelte|main|content|mount|swagger-ui|redoc)$/i;
const SCRIPT_TYPE = /^\s*(?:module\s*)?$|(?:java|ecma)script|babel/i;
const MAX_NOTICE = 300;
const MAX_WAITING = 60;
const WAITING_WORDS =
  'loading|please wait|one moment|initiali[sz]ing|laden|lädt|wird geladen|bitte warten|chargement|cargando|carregando|' +
  'caricamento|ładowanie|načítání|laddar|yükleniyor|загрузка|завантаження|加载中|正在加载|載入中|読み込み中|로딩 ?중|جار[يٍ]? التحميل';
/** The words stand alone, or lead into an ellipsis. "Loading a kiln" is a title, and "Loading your files…" is not. */
const WAITING = new RegExp(`^\\P{L}*(?:(?:${WAITING_WORDS})\\P{L}*)+$|(?:${WAITING_WORDS}).*(?:…|\\.\\.\\.)`, 'iu');
/** These count only where an application will draw itself: a few words that start so, or a template's variable. */
const STANDS_IN = new RegExp(`^(?:${WAITING_WORDS})(?:,? [^ .]+){1,5}$|^\\{\\{[^{}]+\\}\\}$`, 'iu');
const WAITING_NAME = /(?<![a-z])(?:loading|(?:pre)?loader|spinner|splash|skeleton)(?![a-z])/i;
const ASKS_FOR_SCRIPTS =
  /(?:enable|turn on|activate|requires?|needs?|without) javascript|javascript (?:is |must be )?(?:required|disabled|enabled)/i;
/** A placeholder lies at most this many elements below the one that tells what it is. */
const MAX_WRAPPERS = 4;

export function isExecutable({ type = '' }: Attributes): boolean {
  return SCRIPT_TYPE.test(type);
}

/** Tells whether an element is named like those that applications draw themselves into. */
export function isMountPoint(name: string, { id }: Attributes): boolean {
  return (
    name === 'main' ||
    name.endsWith('-root') ||
    name.endsWith('-app') ||
    (id !== undefined && id.length < 40 && name === 'div' && MOUNT_ID.test(id))
  );
}

/** Tells whether a block only asks the reader to wait for scripts, or to allow them. */
export function isPlaceholder({ block: { text, kind }, region }: PlacedBlock): boolean {
  if (text.length > MAX_NOTICE || kind === 'code') return false;
  const isShort = text.length <= MAX_WAITING;
  if (isShort && WAITING.test(text)) return true;
  const standsIn = isShort && (/(?:…|\.\.\.)$/.test(text) || (kind !== 'heading' && STANDS_IN.test(text)));
  let wrapper: Region | undefined = region;
  for (let i = 0; wrapper !== undefined && i < MAX_WRAPPERS; i++, wrapper = wrapper.parent) {
    const { name, attributes } = wrapper;
    if (name === 'body' || name === 'html') break;
    if (name !== 'main' && isMountPoint(name, attributes) && (standsIn || ASKS_FOR_SCRIPTS.test(text))) return true;
    const isBusy = attributes.role === 'progressbar' || attributes['aria-busy'] === 'true';
    if (isShort && (isBusy || WAITING_NAME.test(`${attributes.id} ${attributes.class}`))) return true;
  }
  return text.length <= 2 * MAX_WAITING && ASKS_FOR_SCRIPTS.test(text);
}

export function isInNoscript({ region }: PlacedBlock): boolean {
  for (let wrapper: Region | undefined = region; wrapper !== undefined; wrapper = wrapper.parent) {
    if (wrapper.name === 'noscript') return true;
  }
  return false;
}

export interface ShellEvidence {
  all: PlacedBlock[];
  /** These are the blocks that are not furniture. */
  content: PlacedBlock[];
  hasEmptyMount: boolean;
}

/** An application's shell has no more blocks than this outside its furniture. */
const MAX_SHELL_BLOCKS = 8;

/** Tells whether a page with scripts is only the shell that they fill. It may have furniture and a heading. */
export function isScriptShell({ all, content, hasEmptyMount }: ShellEvidence): boolean {
  if (content.length > MAX_SHELL_BLOCKS) return false;
  const own = content.filter((placed) => !isInNoscript(placed));
  const real = own.filter((placed) => !isPlaceholder(placed));
  if (real.some(({ block }) => block.kind !== 'heading')) return false;
  const notices = all.filter(isInNoscript);
  // Some forums give their whole text to readers without scripts.
  if (notices.reduce((sum, { block }) => sum + block.text.length, 0) > MAX_NOTICE) return false;
  return hasEmptyMount || real.length < own.length || notices.length === all.length;
}
