import {
  type Evidence,
  FIELDS,
  MAX_SECTIONS,
  pack,
  type Packer,
  type PageSummary,
  type SectionTable,
  unpack,
  type Unpacker,
} from '../../index/mod.js';
import type { Codec } from '../model/method.js';
import * as wire from '../wire/shard.js';
import { translate } from './codec.js';

const NOTHING = new Uint8Array(0);
const ABSENT: wire.PageEvidence = {
  url: '',
  titleKey: 0,
  sketch: NOTHING,
  keyTerms: NOTHING,
  keyCounts: NOTHING,
  occurrences: NOTHING,
  structure: NOTHING,
};

export const evidenceCodec: Codec<(Evidence | undefined)[]> = translate(
  wire.EvidenceResponse,
  (pages) => ({ pages: pages.map((page) => (page ? evidenceToWire(page) : ABSENT)) }),
  ({ pages }) => pages.map((page) => (page.occurrences.length > 0 ? evidenceFromWire(page) : undefined)),
);

function evidenceToWire(evidence: Evidence): wire.PageEvidence {
  const { summary, lengths, counts, titlePositions, bodyPositions, rank } = evidence;
  const keyTerms = Buffer.alloc(2 * summary.keyTerms.length);
  summary.keyTerms.forEach((hash, i) => keyTerms.writeUInt16LE(hash, 2 * i));
  return {
    url: summary.url,
    titleKey: summary.titleKey,
    rank,
    sketch: Uint8Array.from(summary.sketch),
    keyTerms,
    keyCounts: Uint8Array.from(summary.keyCounts),
    structure: packStructure(summary),
    occurrences: pack((packer) => {
      packer.varints(lengths);
      counts.forEach((byField, word) => {
        packer.varints(byField);
        packPositions(packer, titlePositions[word]);
        packPositions(packer, bodyPositions[word]);
      });
    }),
  };
}

function evidenceFromWire(page: wire.PageEvidence): Evidence {
  const { url, titleKey, sketch, keyTerms, keyCounts, occurrences, rank } = page;
  if (rank !== undefined && !(rank > 0 && rank < Infinity)) throw new RangeError('a rank is a positive number');
  if (keyTerms.length !== 2 * keyCounts.length) throw new RangeError('key terms and their counts differ in number');
  const hashes = new DataView(keyTerms.buffer, keyTerms.byteOffset, keyTerms.length);
  return unpack(occurrences, (input) => {
    const lengths = FIELDS.map(() => input.varint());
    const words = input.untilEnd(() => ({
      counts: FIELDS.map(() => input.varint()),
      title: unpackPositions(input),
      body: unpackPositions(input),
    }));
    return {
      summary: {
        url,
        titleKey,
        sketch: Uint8Array.from(sketch),
        keyTerms: Uint16Array.from(keyCounts, (_, i) => hashes.getUint16(2 * i, true)),
        keyCounts: Uint8Array.from(keyCounts),
        ...unpackStructure(page.structure),
      },
      rank,
      lengths,
      counts: words.map((word) => word.counts),
      titlePositions: words.map((word) => word.title),
      bodyPositions: words.map((word) => word.body),
    };
  });
}

type SummaryStructure = Pick<PageSummary, 'ownTitleWords' | 'isHtml' | 'shingles' | 'sections'>;

function packStructure({ ownTitleWords, isHtml, shingles, sections }: SummaryStructure): Uint8Array<ArrayBuffer> {
  const { starts, headingEnds, depths } = sections;
  return pack((packer) => {
    packer.varints([ownTitleWords, Number(isHtml)]);
    packPositions(packer, shingles);
    starts.forEach((start, i) => {
      if (i > 0) packer.varint(start - headingEnds[i - 1]);
      packer.varints([headingEnds[i] - start, depths[i]]);
    });
  });
}

/** The table always has a section that starts at 0, and its positions never fall, whatever a peer sends. */
function unpackStructure(bytes: Uint8Array): SummaryStructure {
  return unpack(bytes, (input) => {
    const [ownTitleWords, isHtml] = [input.varint(), input.varint(1) === 1];
    const shingles = Uint16Array.from(unpackPositions(input));
    const sections: SectionTable = { starts: [], headingEnds: [], depths: [] };
    let position = 0;
    do {
      if (sections.starts.length === MAX_SECTIONS) throw new RangeError('a page has too many sections');
      sections.starts.push(sections.starts.length === 0 ? 0 : (position += input.varint(0xffffffff)));
      sections.headingEnds.push((position += input.varint(0xffffffff)));
      sections.depths.push(input.varint(0xf));
    } while (!input.done);
    return { ownTitleWords, isHtml, shingles, sections };
  });
}

function packPositions(packer: Packer, positions: number[] | Uint16Array): void {
  packer.varint(positions.length);
  positions.forEach((position, i) => packer.varint(position - (i === 0 ? 0 : positions[i - 1])));
}

function unpackPositions(input: Unpacker): number[] {
  let position = 0;
  return input.repeat(input.varint(), () => (position += input.varint(0xffffffff)));
}
