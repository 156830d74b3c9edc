import type { Click } from '../clicks/click-history.js';
import { withoutTypedPasswords } from '../crawling/address.js';
import type { SourceInfo } from '../sources/registry.js';
import type { FormFields, Viewer } from './context.js';
import { command, hiddenFields, operatorForm } from './layout.js';
import { displayUrl, externalLink, figure, type Html, html, preformatted } from './markup.js';

const MAX_CLICKS_SHOWN = 100;

export function sourcesCard(viewer: Viewer, sources: SourceInfo[], fields: FormFields): Html {
  const adding = html`<div class="line">
      <input
        name="url"
        value="${withoutTypedPasswords(fields.url ?? '')}"
        aria-label="Engine's address"
        placeholder="https://wiki.example.org/"
        inputmode="url"
        autocapitalize="none"
        spellcheck="false"
        required
      />
      <button class="primary">Add source</button>
    </div>
    <div class="choices">
      <label><input type="checkbox" name="public" ${fields.public && 'checked'} /> Visitors may ask it too</label>
    </div>`;
  const rows = sources.map(({ name, kind, host, public: isPublic }) => {
    const button = html`${hiddenFields({ name })}<button aria-label="Remove ${name}">Remove</button>`;
    return html`<li class="line">
      <p><b>${name}</b> <span class="quiet">${kind} at ${host}${isPublic && ', open to visitors'}</span></p>
      ${operatorForm(viewer, 'remove-source', button, 'buttons')}
    </li>`;
  });
  return html`<section class="card" id="sources">
    <h2>Other engines</h2>
    <p class="quiet">
      Add a node of another swarm, a YaCy, SearXNG or MediaWiki, or an OpenSearch description. They get a query only
      while the switch above its results is on.
    </p>
    ${operatorForm(viewer, 'add-source', adding)}
    <ul class="rows">
      ${rows}
    </ul>
  </section>`;
}

export function synonymsCard(viewer: Viewer, text: string): Html {
  const example = preformatted('tv, television\nk8s => kubernetes');
  const editing = html`<textarea
      name="synonyms"
      rows="6"
      aria-label="List of synonyms"
      placeholder="${example}"
      spellcheck="false"
    >
${preformatted(text)}</textarea>
    <button>Save synonyms</button>`;
  return html`<section class="card" id="synonyms">
    <h2>Synonyms</h2>
    <p class="quiet">
      These apply to every search at this node, at half weight. Write one rule on each line, as for Solr.
    </p>
    ${operatorForm(viewer, 'synonyms', editing)}
  </section>`;
}

export function clicksCard(viewer: Viewer, learning: boolean, clicks: Click[]): Html {
  const toggle = html`${hiddenFields({ learning: String(!learning) })}
    <button role="switch" aria-checked="${String(learning)}">Learn from my clicks</button>`;
  const rows = clicks.slice(0, MAX_CLICKS_SHOWN).map(({ query, url, position, at }) => {
    const button = html`${hiddenFields({ query, url })}<button aria-label="Erase the clicks on ${url} for ${query}">
        Erase
      </button>`;
    return html`<li class="line">
      <p>
        <b><bdi>${query}</bdi></b> ${externalLink(url, displayUrl(url))}
        <span class="quiet">result ${position}, ${at.slice(0, 10)}</span>
      </p>
      ${operatorForm(viewer, 'erase-clicks', button, 'buttons')}
    </li>`;
  });
  const unlisted = clicks.length - rows.length;
  return html`<section class="card" id="clicks">
    <h2>Learning from clicks</h2>
    <p class="quiet">
      While this is on, the results that you open when signed in rise for like queries, in your own searches. The
      history stays on this node, and visitors' clicks are never recorded.
    </p>
    <div class="line">
      ${operatorForm(viewer, 'learning', toggle)}
      ${clicks.length > 0 && operatorForm(viewer, 'erase-clicks', html`<button>Erase all</button>`)}
    </div>
    <ul class="rows">
      ${rows}
    </ul>
    ${unlisted > 0 && html`<p class="quiet">And ${figure(unlisted)} more, which ${command(viewer, 'clicks')} lists.</p>`}
  </section>`;
}
