import MarkdownIt from 'markdown-it';
import { parseDate } from './date.js';
import type { Draft } from './draft.js';
import { readHtml } from './html.js';

const markdown = new MarkdownIt({ html: true });

/** YAML or TOML settings at the top of a file. Its first line is a field, which tells it from a rule. */
const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n+([\w-]+[ \t]*[:=][^]{0,10000}?)\n\1[ \t]*(?:\n|$)/;

export function readMarkdown(source: string): Draft {
  const text = source.replace(/\r\n?/g, '\n').replaceAll('\0', ' ');
  const [whole = '', , fields = ''] = FRONT_MATTER.exec(text) ?? [];
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}[ \\t]*[:=](.*)`, 'im')
      .exec(fields)?.[1]
      .trim()
      .replace(/^(["'])(.*)\1$|^[>|][+-]?$/, '$2');

  const { draft } = readHtml(markdown.render(text.slice(whole.length)), false);
  draft.title = field('title') || draft.title || (draft.blocks[0] ?? '');
  draft.description = field('description') || draft.description;
  draft.language = field('lang(?:uage)?') ?? draft.language;
  draft.date = parseDate(field('date')) ?? draft.date;
  return draft;
}
