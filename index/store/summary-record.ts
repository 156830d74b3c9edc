import type { Summary } from '../document.js';
import { ByteReader, ByteWriter } from './bytes.js';

export function encodeSummary({ url, title, sketch, keyTerms, keyCounts }: Summary): Uint8Array {
  const out = new ByteWriter();
  out.text(url);
  out.text(title);
  out.varint(sketch.length);
  out.append(sketch);
  out.varint(keyTerms.length);
  for (const hash of keyTerms) out.uint32(hash);
  out.append(keyCounts);
  return out.copy();
}

export function decodeSummary(bytes: Uint8Array): Summary {
  const reader = new ByteReader(bytes);
  const url = reader.text();
  const title = reader.text();
  const sketch = reader.take(reader.varint()).slice();
  const keyTerms = new Uint32Array(reader.varint());
  for (let i = 0; i < keyTerms.length; i++) keyTerms[i] = reader.uint32();
  return { url, title, sketch, keyTerms, keyCounts: reader.take(keyTerms.length).slice() };
}
