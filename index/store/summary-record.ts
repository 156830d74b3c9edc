import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { packNumbers, unpackNumbers } from '../encoding/varint-lists.js';
import type { AnalysedPage, PageSummary, TextOffsets } from '../model/mod.js';

export function encodeSummary({ summary, textOffsets }: AnalysedPage): Uint8Array {
  const { url, title, sketch, keyTerms, keyCounts } = summary;
  const gaps = textOffsets.offsets.map((offset, i, all) => offset - (all[i - 1] ?? 0));
  const out = new ByteWriter();
  out.prefixed(packNumbers([textOffsets.words, ...gaps]));
  out.text(url);
  out.text(title);
  out.prefixed(sketch);
  out.varint(keyTerms.length);
  for (const hash of keyTerms) out.uint32(hash);
  out.append(keyCounts);
  return out.copy();
}

export function decodeTextOffsets(bytes: Uint8Array): TextOffsets {
  const [words, ...gaps] = unpackNumbers(new ByteReader(bytes).prefixed());
  let offset = 0;
  return { offsets: gaps.map((gap) => (offset += gap)), words };
}

export function decodeSummary(bytes: Uint8Array): PageSummary {
  const reader = new ByteReader(bytes);
  reader.prefixed();
  const url = reader.text();
  const title = reader.text();
  const sketch = reader.prefixed().slice();
  const keyTerms = new Uint32Array(reader.varint());
  for (let i = 0; i < keyTerms.length; i++) keyTerms[i] = reader.uint32();
  return { url, title, sketch, keyTerms, keyCounts: reader.take(keyTerms.length).slice() };
}
