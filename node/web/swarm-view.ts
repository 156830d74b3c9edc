import type { Node } from '../assembly/node.js';
import type { PeerStatus, Status } from '../assembly/status.js';
import type { IssuedInvitation } from '../membership/invitations.js';
import { type Poll, poll } from '../membership/settling.js';
import { bar, type PartitionHealth, partitionMap, type ReplicaHealth } from './charts.js';
import type { Viewer } from './context.js';
import { operatorForm, warning } from './layout.js';
import { count, figure, type Html, html, shortId, withUnbrokenFlags } from './markup.js';
import { embeddingProgress } from './meaning-view.js';
import { reindexingText } from './partial-view.js';
import { suspectView } from './suspects-view.js';

const STATE_TONES: Partial<Record<PeerStatus['state'], ReplicaHealth>> = {
  up: 'whole',
  leaving: 'differing',
  unreachable: 'short',
};

export type SwarmViewParts = Pick<Node, 'world' | 'settings' | 'swarm' | 'observer'>;

interface SwarmOverview {
  status: Status;
  peers: PeerStatus[];
  partitions: PartitionHealth[];
}

export async function loadSwarmOverview({ swarm, observer }: SwarmViewParts): Promise<SwarmOverview> {
  const { manifest, roster } = swarm;
  const [status, peers, found] = await Promise.all([observer.status(), observer.peers(), poll(swarm)]);
  const partitions = healthOf(found, Math.min(manifest.replicas, roster.placement.members.length));
  return { status, peers, partitions };
}

function healthOf({ activities, partitions }: Poll, wanted: number): PartitionHealth[] {
  const digests = partitions.map((): number[] => []);
  for (const { held } of activities.values()) {
    for (const { partition, pageDigest } of held) digests[partition]?.push(pageDigest);
  }
  return digests.map((copies, partition) => {
    const agreed = new Set(copies).size === 1 ? 'whole' : 'differing';
    return {
      health: copies.length === 0 ? 'lost' : copies.length < wanted ? 'short' : agreed,
      copies: copies.length,
      pages: partitions[partition]?.pages ?? 0,
    };
  });
}

/** `invited` is the invitation that the operator has just asked for. */
export function swarmView(
  viewer: Viewer,
  { status, peers, partitions }: SwarmOverview,
  invited?: IssuedInvitation,
): Html {
  const { members, pages, layout, routing, replicas, settled, pending, unreachable } = status;
  const { reindexing, outdated } = status.upgrade;
  const absent = unreachable.length > 0 ? [`${count(unreachable.length, 'member')} not answering`] : [];
  const state = settled ? 'Settled' : `Waiting for: ${[...pending, ...absent].join(', ') || 'changes just made'}`;
  return html`<section class="card" id="partitions" data-live>
      <h2>Partitions</h2>
      <p>${count(pages.swarm, 'shared page')} on ${count(members, 'member')}. ${state}.</p>
      <p class="quiet">
        The shared pages are split into ${partitions.length} partitions, and each is kept by up to
        ${count(replicas, 'member')}. The index has the ${layout} layout${routing && ', with routing'}.
      </p>
      ${
        reindexing &&
        html`<p>${reindexingText(reindexing)}. Until it has finished, its answers may be partial.</p>
          <progress value="${reindexing.done}" max="${reindexing.total}" aria-label="Pages indexed"></progress>`
      }
      ${embeddingProgress(status.meaning)} ${partitionMap(partitions)}
    </section>
    <section class="card" id="members" data-live>
      <h2>Members</h2>
      ${status.expelled && warning(status.expelled)}
      ${outdated.length > 0 && html`<p class="warning">Answers may be partial until the marked members upgrade rookery.</p>`}
      <table>
        <thead>
          <tr>
            <th scope="col">Peer</th>
            <th scope="col" colspan="2">Partitions</th>
            <th scope="col" class="number">Pages</th>
            <th scope="col" class="number">Hosts</th>
          </tr>
        </thead>
        <tbody>
          ${peers.map((peer) => memberView(peer, partitions.length, outdated.includes(peer.peerId)))}
        </tbody>
      </table>
      ${status.suspects.map((suspect) => suspectView(viewer, suspect))}
    </section>
    <section class="card" id="invite">
      <h2>Invite a friend</h2>
      ${invited ? invitationView(invited) : html`<p>An invitation admits one node, within 7 days.</p>`}
      ${operatorForm(viewer, 'invite#invite', html`<button>Make an invitation</button>`)}
    </section>`;
}

function invitationView({ invite, id, expires, hint }: IssuedInvitation): Html {
  return html`<p>Invitation ${id} admits one node until ${expires.slice(0, 10)}. It is shown only this once.</p>
    <div class="line">
      <pre><code id="invitation">rookery join ${invite}</code></pre>
      <button type="button" data-copy="invitation" aria-live="polite" hidden>Copy</button>
    </div>
    ${hint && html`<p class="warning">${withUnbrokenFlags(hint)}</p>`}`;
}

function memberView(
  { peerId, name, self, state, partitions, pages, hosts }: PeerStatus,
  all: number,
  outdated: boolean,
): Html {
  const known = (amount: number | undefined): string => (amount === undefined ? '?' : figure(amount));
  return html`<tr>
    <th scope="row">
      ${name && html`<bdi>${name}</bdi>`} <code class="unbroken" title="${peerId}">${shortId(peerId)}</code>
      <span class="quiet">${self && state === 'up' ? 'this node' : state}</span>
      ${outdated && html`<span class="tag paused">must upgrade</span>`}
    </th>
    <td class="number narrow">${partitions}</td>
    <td class="stretch">${bar(partitions, all, STATE_TONES[state] ?? 'lost')}</td>
    <td class="number">${known(pages)}</td>
    <td class="number">${known(hosts)}</td>
  </tr>`;
}
