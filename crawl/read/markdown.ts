import MarkdownIt from 'markdown-it';
import { parseDate } from './date.js';
import type { Extraction } from './extraction.js';
import { readHtml } from './html.js';

const markdown = new MarkdownIt({ html: true });

/** Matches YAML or TOML front matter. Its first line must be a field, which tells it from a horizontal rule. */
const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n+([\w-]+[ \t]*[:=][^]{0,10000}?)\n\1[ \t]*(?:\n|$)/;

export function readMarkdown(source: string): Extraction {
  const text = source.replace(/\r\n?/g, '\n').replaceAll('\0', ' ');
  const [whole = '', , fields = ''] = FRONT_MATTER.exec(text) ?? [];
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}[ \\t]*[:=](.*)`, 'im')
      .exec(fields)?.[1]
      .trim()
      .replace(/^(["'])(.*)\1$|^[>|][+-]?$/, '$2');

  const { extraction } = readHtml(markdown.render(text.slice(whole.length)), false, true);
  extraction.title = field('title') || extraction.title || (extraction.blocks[0]?.text ?? '');
  extraction.description = field('description') || extraction.description;
  extraction.language = field('lang(?:uage)?') ?? extraction.language;
  extraction.published = parseDate(field('date')) ?? extraction.published;
  return extraction;
}
