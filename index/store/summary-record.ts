import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { Landmarks, Summary } from '../model/mod.js';

export function encodeSummary({ url, title, sketch, keyTerms, keyCounts }: Summary, landmarks: Landmarks): Uint8Array {
  const marks = new ByteWriter();
  marks.varint(landmarks.words);
  landmarks.offsets.forEach((offset, i) => marks.varint(offset - (landmarks.offsets[i - 1] ?? 0)));
  const out = new ByteWriter();
  out.run(marks.view());
  out.text(url);
  out.text(title);
  out.run(sketch);
  out.varint(keyTerms.length);
  for (const hash of keyTerms) out.uint32(hash);
  out.append(keyCounts);
  return out.copy();
}

export function decodeLandmarks(bytes: Uint8Array): Landmarks {
  const reader = new ByteReader(new ByteReader(bytes).run());
  const words = reader.varint();
  const offsets: number[] = [];
  for (let offset = 0; !reader.done;) offsets.push((offset += reader.varint()));
  return { offsets, words };
}

export function decodeSummary(bytes: Uint8Array): Summary {
  const reader = new ByteReader(bytes);
  reader.run();
  const url = reader.text();
  const title = reader.text();
  const sketch = reader.run().slice();
  const keyTerms = new Uint32Array(reader.varint());
  for (let i = 0; i < keyTerms.length; i++) keyTerms[i] = reader.uint32();
  return { url, title, sketch, keyTerms, keyCounts: reader.take(keyTerms.length).slice() };
}
