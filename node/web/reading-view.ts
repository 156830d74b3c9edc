import type { QueryReading } from '../search/coordinator/answer.js';
import { html, type HtmlPart } from './markup.js';
import { type SearchForm, searchPath } from './search-form.js';

/** Says how the query's minus words and quotes were read, with links to the other reading. */
export function readingView(form: SearchForm, { excluded = [], flags = [], unquoted }: QueryReading): HtmlPart {
  return [
    ...excluded.map(
      ({ text, instead }) =>
        html`<p class="reading quiet">
          Excluded: <bdi><b>${text}</b></bdi
          >. <a href="${searchPath(form, { q: instead })}">Search for it instead</a>
        </p>`,
    ),
    ...flags.map(
      ({ text, instead }) =>
        html`<p class="reading quiet">
          Searched for the flag <code dir="ltr">${text}</code>.
          <a href="${searchPath(form, { q: instead })}">Exclude the word instead</a>
        </p>`,
    ),
    unquoted &&
      html`<p class="reading quiet">
        The quotes were taken for pasted text. To require a phrase, write <code>+"the phrase"</code>.
      </p>`,
  ];
}
