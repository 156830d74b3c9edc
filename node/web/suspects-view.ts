import type { SuspectedCrawler } from '../spot-checks/ledger.js';
import type { Viewer } from './context.js';
import { command } from './layout.js';
import { count, figure, type Html, html } from './markup.js';

/** Shows a member whose pages keep differing. The URLs are not links, because the suspect chose them. */
export function suspectView(viewer: Viewer, { peerId, label, checked, differed, examples }: SuspectedCrawler): Html {
  return html`<p class="warning">
      ${label} may be lying: ${figure(differed)} of ${count(checked, 'checked page')} differed from what the sites
      serve. If these are lies, run ${command(viewer, `expel ${peerId} --drop-pages`)}.
    </p>
    <ul>
      ${examples.map(
        ({ url, signed, fetched }) =>
          html`<li><code>${url}</code><br />Signed: <q>${signed}</q><br />Fetched: <q>${fetched}</q></li>`,
      )}
    </ul>`;
}
