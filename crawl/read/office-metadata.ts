import { Parser } from 'htmlparser2';
import { decodeBody } from './charset.js';
import { parseDate } from './date.js';
import { descriptionOf } from './document-title.js';
import type { Extraction } from './extraction.js';
import type { ArchiveParts } from './office-archive.js';

/** Metadata comes first in its part, and is short. */
const MAX_METADATA_BYTES = 256 * 1024;
const METADATA_PART = /^docProps\/core\.xml$|^meta\.xml$|\.opf$/i;

export type DocumentMetadata = Pick<Extraction, 'title' | 'description' | 'language' | 'published' | 'modified'>;

/** Reads a document's properties, which all three families of formats state in the terms of Dublin Core. */
export function metadataOf(parts: ArchiveParts): DocumentMetadata {
  const name = [...parts.keys()].find((each) => METADATA_PART.test(each)) ?? '';
  const fields = fieldsOf(startOf(parts, name));
  // In OpenDocument `date` is the last change, and in EPUB it is the publication.
  const [published, modified] = name === 'meta.xml' ? ['creation-date', 'date'] : ['date', 'modified'];
  return {
    title: fields.get('title') ?? '',
    description: descriptionOf(fields.get('description') ?? '') || descriptionOf(fields.get('subject') ?? ''),
    language: fields.get('language') ?? defaultLanguageOf(parts),
    published: parseDate(fields.get('created') ?? fields.get(published)),
    modified: parseDate(fields.get(modified)),
  };
}

/** Tells whether the text is encrypted. A book may list its fonts as encrypted, and is readable all the same. */
export function protectionOf(parts: ArchiveParts): string | undefined {
  if (startOf(parts, 'META-INF/manifest.xml').includes(':encryption-data')) return 'the document needs a password';
  const encrypted = [...startOf(parts, 'META-INF/encryption.xml').matchAll(/CipherReference\s+URI=["']([^"']*)/g)];
  return encrypted.some(([, name]) => /\.(?:x?html?|xml)$/i.test(name)) ? 'the document is locked by DRM' : undefined;
}

function startOf(parts: ArchiveParts, name: string): string {
  const part = parts.get(name);
  return part === undefined ? '' : decodeBody(part.subarray(0, MAX_METADATA_BYTES), 'markup');
}

/** Returns the first text of each element by its local name. EPUB gives some names in a `property` attribute. */
function fieldsOf(xml: string): Map<string, string> {
  const fields = new Map<string, string>();
  let field = '';
  let text = '';
  const handler = {
    onopentag(name: string, { property }: Record<string, string | undefined>): void {
      field = (property ?? name).split(':').pop() ?? '';
      text = '';
    },
    ontext(more: string): void {
      text += more;
    },
    onclosetag(): void {
      if (text.trim() !== '' && !fields.has(field)) fields.set(field, text.trim());
      text = '';
    },
  };
  new Parser(handler, { xmlMode: true }).end(xml);
  return fields;
}

/** Word processors rarely fill in the language property. They keep the language of the spelling check in a style. */
function defaultLanguageOf(parts: ArchiveParts): string | undefined {
  const styles = startOf(parts, 'word/styles.xml') + startOf(parts, 'styles.xml');
  return /(?:<w:lang w:val|fo:language)="([\w-]+)"/.exec(styles)?.[1];
}
