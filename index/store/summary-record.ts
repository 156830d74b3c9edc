import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { PageSummary, TextOffsets } from '../model/mod.js';

export function encodeSummary(
  { url, title, sketch, keyTerms, keyCounts }: PageSummary,
  landmarks: TextOffsets,
): Uint8Array {
  const offsets = new ByteWriter();
  offsets.varint(landmarks.words);
  landmarks.offsets.forEach((offset, i) => offsets.varint(offset - (landmarks.offsets[i - 1] ?? 0)));
  const out = new ByteWriter();
  out.run(offsets.view());
  out.text(url);
  out.text(title);
  out.run(sketch);
  out.varint(keyTerms.length);
  for (const hash of keyTerms) out.uint32(hash);
  out.append(keyCounts);
  return out.copy();
}

export function decodeTextOffsets(bytes: Uint8Array): TextOffsets {
  const reader = new ByteReader(new ByteReader(bytes).run());
  const words = reader.varint();
  const offsets: number[] = [];
  for (let offset = 0; !reader.done;) offsets.push((offset += reader.varint()));
  return { offsets, words };
}

export function decodeSummary(bytes: Uint8Array): PageSummary {
  const reader = new ByteReader(bytes);
  reader.run();
  const url = reader.text();
  const title = reader.text();
  const sketch = reader.run().slice();
  const keyTerms = new Uint32Array(reader.varint());
  for (let i = 0; i < keyTerms.length; i++) keyTerms[i] = reader.uint32();
  return { url, title, sketch, keyTerms, keyCounts: reader.take(keyTerms.length).slice() };
}
