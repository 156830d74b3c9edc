import { createHash } from 'node:crypto';
import { html, raw } from 'hono/html';
import { MAX_RESULTS, type SearchAnswer, type SearchResult } from '../search/answer.js';

type Html = ReturnType<typeof html>;

const PAGE_SIZE = 10;
const STYLE = `
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
body { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
form { display: flex; gap: .5rem }
input, button { font: inherit; padding: .4rem .8rem }
input { flex: 1; min-width: 0 }
ol { list-style: none; padding: 0 }
li { margin: 1.4rem 0 }
li p, h2 { margin: 0 }
h2 { font-size: 1.1rem }
small { opacity: .75 }
mark { background: none; color: inherit; font-weight: bold }
`;

export const PAGE_POLICY: string = [
  "default-src 'none'",
  `style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`,
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

interface View {
  query: string;
  offset?: number;
  answer?: SearchAnswer;
  failure?: string;
}

/** The `html` tag escapes every value that is put into it. */
export function searchPage({ query, offset = 0, answer, failure }: View): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${query && `${query} · `}rookery</title>
        ${raw(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <main>
          <h1>rookery</h1>
          <form role="search" action="/">
            <input type="search" name="q" value="${query}" aria-label="Search words" ${query ? '' : 'autofocus'} />
            <button>Search</button>
          </form>
          ${failure && html`<p role="alert">${failure}</p>`} ${answer && answerView(answer, offset)}
        </main>
      </body>
    </html>`;
}

function answerView(
  { query, total, totalIsExact, suggestion, results, coverage, cost }: SearchAnswer,
  offset: number,
): Html {
  const next = offset + PAGE_SIZE;
  const more = results.length === PAGE_SIZE && next < MAX_RESULTS && (next < total || !totalIsExact);
  const found = `${totalIsExact ? '' : 'About '}${total} ${total === 1 ? 'page' : 'pages'}`;
  return html`<p><small>${found} in ${Math.round(cost.ms)} ms; peers asked: ${cost.peers}</small></p>
    ${
      coverage.answered < coverage.of &&
      html`<p role="alert">This answer is partial: ${coverage.answered} of ${coverage.of} partitions answered.</p>`
    }
    ${suggestion && html`<p>Did you mean <a href="${searchLink(suggestion, 0)}">${suggestion}</a>?</p>`}
    ${total === 0 && html`<p>No shared page matches. To add a site, run <code>rookery crawl URL</code>.</p>`}
    <ol>
      ${results.map(resultView)}
    </ol>
    ${more && html`<a rel="next" href="${searchLink(query, next)}">More results</a>`}`;
}

function resultView({ url, title, snippet, highlights }: SearchResult): Html {
  const heading = title || url;
  const marked = highlights.map(
    ([start, end], i) =>
      html`${snippet.slice(highlights[i - 1]?.[1] ?? 0, start)}<mark>${snippet.slice(start, end)}</mark>`,
  );
  // A peer chooses the URL, and a link with another scheme could run a script.
  return html`<li>
    <h2>${/^https?:\/\//.test(url) ? html`<a href="${url}">${heading}</a>` : heading}</h2>
    <small>${url}</small>
    <p>${marked}${snippet.slice(highlights.at(-1)?.[1] ?? 0)}</p>
  </li>`;
}

function searchLink(q: string, offset: number): string {
  return `/?${new URLSearchParams(offset === 0 ? { q } : { q, offset: String(offset) }).toString()}`;
}
