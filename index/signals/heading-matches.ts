import type { Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

export interface HeadingMatch {
  depth: number;
  /** This is the share of the query that the heading has. */
  ofQuery: number;
  /** This is the share of the heading that is the query. */
  ofHeading: number;
}

/** Lists the headings and defined terms of a page that have a word of the query. */
export function headingMatches({ summary, bodyPositions }: Evidence, { withParts }: QueryShares): HeadingMatch[] {
  const { starts, headingEnds, depths } = summary.sections;
  const found = new Map<number, { share: number; positions: number[] }>();
  for (const { word, share } of withParts) {
    const positions = bodyPositions[word];
    for (let i = 0, section = 0, last = -1; i < positions.length; i++) {
      while (section + 1 < starts.length && starts[section + 1] <= positions[i]) section++;
      if (positions[i] >= headingEnds[section] || section === last) continue;
      const heading = found.get((last = section)) ?? { share: 0, positions: [] };
      heading.share += share;
      if (!heading.positions.includes(positions[i])) heading.positions.push(positions[i]);
      found.set(section, heading);
    }
  }
  return Array.from(found, ([section, { share, positions }]) => ({
    depth: depths[section],
    ofQuery: share,
    ofHeading: positions.length / (headingEnds[section] - starts[section]),
  }));
}
