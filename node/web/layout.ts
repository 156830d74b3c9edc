import { shellWord } from '../runtime/shell-word.js';
import { assetPath } from './assets.js';
import type { Viewer } from './context.js';
import { type Html, html, type HtmlPart, sentence, withUnbrokenFlags } from './markup.js';

/** Fields elsewhere on a page join the search box's form by this id. */
export const SEARCH_FORM_ID = 'search';

interface PageFrame {
  title?: string;
  viewer: Viewer;
  /** A search box for the page's header. */
  search?: Html;
  /** This stands in the header in place of the link to the operator's page. */
  corner?: Html;
  /** The page's script fetches `path` after `ms` milliseconds, to refresh the parts marked `data-live`. */
  live?: { path: string; ms: number };
  kind?: 'home' | 'wide';
  /** Where a browser without scripts goes on to at once. */
  withoutScripts?: string;
}

export function layout(
  { title, viewer, search, corner, live, kind, withoutScripts }: PageFrame,
  content: HtmlPart,
): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>${title && `${title} · `}rookery</title>
        <link rel="stylesheet" href="${assetPath('style.css')}" />
        <link rel="icon" type="image/svg+xml" href="${assetPath('icon.svg')}" />
        <link rel="search" type="application/opensearchdescription+xml" title="rookery" href="/opensearch.xml" />
        <script type="module" src="${assetPath('page.js')}"></script>
        ${withoutScripts && html`<noscript><meta http-equiv="refresh" content="0; url=${withoutScripts}" /></noscript>`}
      </head>
      <body
        class="${kind}"
        ${viewer.keyName && html`data-key-name="${viewer.keyName}"`}
        ${viewer.session && 'data-signed-in'}
        ${live && html`data-source="${live.path}" data-after="${live.ms}"`}
      >
        <a class="skip" href="#content">Skip to the content</a>
        <header>
          ${kind !== 'home' && html`<a class="name" href="/">${logo(28)}rookery</a>`} ${search}
          ${corner ?? html`<a class="corner" href="/operator">${viewer.operator ? 'Operator' : 'Sign in'}</a>`}
        </header>
        <main id="content">${content}</main>
      </body>
    </html>`;
}

export function logo(size: number): Html {
  return html`<img src="${assetPath('icon.svg')}" alt="" width="${size}" height="${size}" />`;
}

/**
 * A search from this box also sends the parameters in `kept`. Without autocomplete, Back does not bring back what was
 * typed over the values that the results belong to.
 */
export function searchBox(query: string, kept: Record<string, string | undefined> = {}, focus = false): Html {
  return html`<form id="${SEARCH_FORM_ID}" class="search" role="search" action="/" autocomplete="off">
    <input
      type="search"
      name="q"
      value="${query}"
      aria-label="Search words"
      dir="auto"
      autocapitalize="none"
      spellcheck="false"
      ${focus && 'autofocus'}
    />
    ${hiddenFields(kept)}
    <button class="primary">Search</button>
  </form>`;
}

export function selectField(
  label: string,
  name: string,
  choices: Record<string, string>,
  chosen?: string,
  attributes?: Html,
): Html {
  const options = Object.entries(choices).map(
    ([value, text]) => html`<option value="${value}" ${value === chosen && 'selected'}>${text}</option>`,
  );
  return html`<div class="field">
    <label for="${name}">${label}</label>
    <select id="${name}" name="${name}" ${attributes}>
      ${options}
    </select>
  </div>`;
}

export function hiddenFields(fields: Record<string, string | undefined>): HtmlPart {
  return Object.entries(fields).map(
    ([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}" />`,
  );
}

/** Builds a form that changes the node's state, and so carries the session's key. */
export function operatorForm({ session }: Viewer, action: string, content: Html, style = ''): Html {
  return html`<form class="${style}" method="post" action="/operator/${action}">
    ${hiddenFields({ token: session?.key })}${content}
  </form>`;
}

export function tabs(label: string, links: { href: string; text: string; current: boolean }[]): Html {
  return html`<nav class="tabs" aria-label="${label}">
    ${links.map(({ href, text, current }) => html`<a href="${href}" ${current && html`aria-current="page"`}>${text}</a>`)}
  </nav>`;
}

export function warning(message: string): Html {
  return html`<p class="warning" role="alert">${sentence(message)}</p>`;
}

/** Writes a command that finds this node, whatever its data folder. */
export function command({ folder }: Viewer, words: string): Html {
  if (folder === undefined) return html`<code>rookery ${words}</code>`;
  return html`<code>rookery ${words} ${withUnbrokenFlags('--data')} ${shellWord(folder)}</code>`;
}

export function signInHelp(viewer: Viewer): Html {
  return html`<p>On the machine that runs this node, this prints a link that signs you in:</p>
    <pre>${command(viewer, 'status')}</pre>
    ${viewer.folder === undefined && html`<p>If the node was started with <code>--data</code> and a folder, add the same to this command.</p>`}
    <p class="quiet">A link works once, and the browser stays signed in for 30 days.</p>`;
}

const FAILURE_HEADINGS: Record<string, string | undefined> = {
  unauthorized: 'Sign in',
  'not-found': 'Not found',
  busy: 'The node is busy',
};

export function failureHeading(code: string): string {
  return FAILURE_HEADINGS[code] ?? 'That did not work';
}
