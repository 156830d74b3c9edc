import type { PageCountSample } from './history.js';
import { count, figure, type Html, html } from './markup.js';

// Charts are SVG, since the content security policy forbids inline style. Labels are HTML, so that they do not scale.

const [WIDTH, HEIGHT] = [600, 120];
const [COLUMNS, CELL] = [32, 20];

export type ReplicaHealth = 'whole' | 'differing' | 'short' | 'lost';

const HEALTH_NAMES: Record<ReplicaHealth, string> = {
  whole: 'fully replicated',
  differing: 'catching up',
  short: 'short of copies',
  lost: 'unreachable',
};

/** Each state has its own shape, for readers who cannot tell the colours apart. */
const HEALTH_SHAPES: Record<ReplicaHealth, string> = {
  whole: 'm4 1h12q3 0 3 3v12q0 3-3 3h-12q-3 0-3-3v-12q0-3 3-3z',
  differing: 'm1 10a9 9 0 1 1 18 0a9 9 0 1 1-18 0z',
  short: 'm10 1l9 18h-18z',
  lost: 'm4 1l6 6l6-6l3 3l-6 6l6 6l-3 3l-6-6l-6 6l-3-3l6-6l-6-6z',
};

export interface PartitionHealth {
  health: ReplicaHealth;
  copies: number;
  pages: number;
}

/** Screen readers skip a bar, so it must stand beside the number that it shows. */
export function bar(amount: number, most: number, tone: 'plain' | ReplicaHealth = 'plain'): Html {
  const share = most > 0 ? (100 * amount) / most : 0;
  return html`<svg class="bar" aria-hidden="true">
    <rect class="${tone}" width="${share.toFixed(1)}%" height="100%" rx="2" />
  </svg>`;
}

export function roundTripDots(rounds: number, most: number): Html {
  const marks = Array.from({ length: rounds }, (_, i) => html`<circle cx="${i * 16 + 6}" cy="6" r="5" />`);
  return html`<svg
    class="trips plain"
    width="${Math.min(most, 8) * 16}"
    height="12"
    viewBox="0 0 ${most * 16} 12"
    aria-hidden="true"
  >
    ${marks}
  </svg>`;
}

export function partitionMap(partitions: PartitionHealth[]): Html {
  const tally = (Object.keys(HEALTH_NAMES) as ReplicaHealth[]).map((health) => ({
    health,
    amount: partitions.filter((each) => each.health === health).length,
  }));
  const alternative = tally.map(({ health, amount }) => `${amount} ${HEALTH_NAMES[health]}`).join(', ');
  const cells = partitions.map(({ health, copies, pages }, i) => {
    const outline = `M${(i % COLUMNS) * CELL} ${Math.floor(i / COLUMNS) * CELL}${HEALTH_SHAPES[health]}`;
    const words = `Partition ${i}: ${count(pages, 'page')}, ${copies} ${copies === 1 ? 'copy' : 'copies'}`;
    return html`<path class="${health}${health === 'whole' && pages === 0 && ' vacant'}" d="${outline}"
      ><title>${words}</title></path
    >`;
  });
  const box = `0 0 ${COLUMNS * CELL} ${Math.ceil(partitions.length / COLUMNS) * CELL}`;
  return html`<figure>
    <svg class="map" viewBox="${box}" role="img" aria-label="Partitions: ${alternative}">${cells}</svg>
    <figcaption class="legend quiet">
      ${tally.map(
        ({ health, amount }) =>
          html`<span>
            <svg viewBox="0 0 20 20" aria-hidden="true">
              <path class="${health}" d="M0 0${HEALTH_SHAPES[health]}" />
            </svg>
            ${amount} ${HEALTH_NAMES[health]}
          </span>`,
      )}
      <span>Faint ones hold no page yet.</span>
    </figcaption>
  </figure>`;
}

export function pagesOverTime(samples: PageCountSample[]): Html {
  const [first, last] = [samples[0], samples.at(-1)!];
  const most = Math.max(...samples.map(({ pages }) => pages));
  const span = last.at - first.at;
  const y = (pages: number): string => (HEIGHT - (HEIGHT * pages) / Math.max(1, most)).toFixed(1);
  const line =
    span === 0
      ? `0,${y(last.pages)} ${WIDTH},${y(last.pages)}`
      : samples.map(({ at, pages }) => `${((WIDTH * (at - first.at)) / span).toFixed(1)},${y(pages)}`).join(' ');
  const since = `${duration(span)} ago`;
  const alternative = `${count(first.pages, 'page')} ${since}, ${figure(last.pages)} now, ${figure(most)} at most`;
  return html`<figure>
    <div class="quiet">${count(most, 'page')}</div>
    <svg
      class="growth"
      viewBox="0 0 ${WIDTH} ${HEIGHT}"
      preserveAspectRatio="none"
      role="img"
      aria-label="${alternative}"
    >
      <polygon points="0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}" />
      <polyline points="${line}" />
    </svg>
    <figcaption class="axis quiet"><span>${since}</span><span>now: ${figure(last.pages)}</span></figcaption>
  </figure>`;
}

function duration(ms: number): string {
  const units = [
    ['day', 86_400_000],
    ['hour', 3_600_000],
    ['minute', 60_000],
  ] as const;
  const [unit, length] = units.find(([, each]) => ms >= 2 * each) ?? ['second', 1000];
  return count(Math.round(ms / length), unit);
}
