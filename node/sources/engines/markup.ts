import { Parser } from 'htmlparser2';

/** The parser takes quadratic time in the depth of nesting, so reading stops at this depth. */
const MAX_DEPTH = 64;
const MAX_ELEMENTS = 10_000;
/** Only this much of a title's or a snippet's markup is read. */
const MAX_FRAGMENT = 4000;
const UNSHOWN = new Set(['script', 'style', 'template']);
const BREAKS = /^(?:br|p|div|li|tr|td|th|h[1-6])$/;

export interface MarkupElement {
  /** The names of elements and attributes are in lower case. An element's name is without its prefix. */
  name: string;
  prefix: string;
  attributes: Partial<Record<string, string>>;
  content: (MarkupElement | string)[];
}

/** Returns a root that holds the document's elements, as far as the limits let it be read. */
export function readMarkup(text: string, syntax: 'xml' | 'html'): MarkupElement {
  const open: MarkupElement[] = [{ name: '', prefix: '', attributes: {}, content: [] }];
  const [root] = open;
  let elements = 0;
  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes) {
        const prefix = tag.slice(0, tag.indexOf(':') + 1);
        const element = { name: tag.slice(prefix.length), prefix, attributes, content: [] };
        open.at(-1)?.content.push(element);
        if (open.push(element) > MAX_DEPTH || ++elements > MAX_ELEMENTS) parser.pause();
      },
      ontext: (piece) => void open.at(-1)?.content.push(piece),
      onclosetag: () => void open.pop(),
    },
    { xmlMode: syntax === 'xml', lowerCaseTags: true, lowerCaseAttributeNames: true },
  );
  parser.end(text);
  return root;
}

export function childElements(parent: MarkupElement | undefined, ...names: string[]): MarkupElement[] {
  return (parent?.content ?? [])
    .filter((child) => typeof child !== 'string')
    .filter(({ name }) => names.includes(name));
}

export function descendants(parent: MarkupElement, name: string): MarkupElement[] {
  return parent.content.flatMap((child) => {
    if (typeof child === 'string') return [];
    return child.name === name ? child : descendants(child, name);
  });
}

/** Returns the text that a reader would see. */
export function shownText(element: MarkupElement | string | undefined): string {
  if (typeof element !== 'object') return element ?? '';
  if (UNSHOWN.has(element.name)) return '';
  const text = element.content.map(shownText).join('');
  return BREAKS.test(element.name) ? ` ${text} ` : text;
}

export function htmlToText(fragment: string): string {
  return shownText(readMarkup(fragment.slice(0, MAX_FRAGMENT), 'html'));
}

/** Returns the targets of a document's `<link>` elements that have this relation. */
export function linkTargets({ url, text }: { url: string; text: string }, relation: string): string[] {
  return descendants(readMarkup(text, 'html'), 'link').flatMap(({ attributes: { rel = '', href } }) => {
    const isWanted = href !== undefined && rel.toLowerCase().split(/\s+/).includes(relation);
    return (isWanted ? URL.parse(href, url)?.href : undefined) ?? [];
  });
}
