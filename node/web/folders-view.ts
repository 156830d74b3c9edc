import type { FolderStatus } from '../folders/folder-status.js';
import { folderSummary } from '../folders/folder-summary.js';
import type { FormFields, Viewer } from './context.js';
import { command, operatorForm } from './layout.js';
import { figure, type Html, html, pathTo, sentence } from './markup.js';

const MAX_PROBLEMS_SHOWN = 5;

/** Lists the followed folders on the operator's page, with the ways to add and remove one. */
export function foldersCard(viewer: Viewer, folders: FolderStatus[], fields: FormFields): Html {
  const adding = html`<input
      name="path"
      value="${fields.path ?? ''}"
      aria-label="Folder to follow"
      placeholder="~/notes"
      autocapitalize="none"
      spellcheck="false"
      required
    />
    <button>Follow</button>`;
  return html`<section class="card" id="folders">
    <h2>Your files</h2>
    <p class="quiet">Name a folder on the machine that runs this node. Only you can find its documents.</p>
    ${operatorForm(viewer, 'add-folder', adding, 'line')}
    <ul class="rows" id="folder-list" data-live>
      ${folders.map((folder) => folderView(viewer, folder))}
    </ul>
  </section>`;
}

function folderView(viewer: Viewer, folder: FolderStatus): Html {
  const { path, state, problems, unread } = folder;
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN);
  const removal = pathTo('/operator/remove-folder', { path });
  return html`<li>
    <div class="line">
      <p>
        <b><bdi>${path}</bdi></b>
      </p>
      <div class="buttons">
        <a class="button" href="${removal}" aria-label="Stop following ${path}">Stop following</a>
      </div>
    </div>
    <p class="${state === 'missing' ? 'warning' : 'quiet'}">${sentence(folderSummary(folder).replace(/^m/, 'M'))}</p>
    ${shown.map((problem) => html`<p class="quiet"><bdi>${problem.path.replace(`${path}/`, '')}</bdi>: ${problem.reason}</p>`)}
    ${unread > shown.length && html`<p class="quiet">And ${figure(unread - shown.length)} more; see ${command(viewer, 'folder list')}.</p>`}
  </li>`;
}
