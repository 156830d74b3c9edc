import type { Codec } from '../method.js';

/** A codec for the index's own types, by way of a protobuf message. What `fromWire` rejects is malformed. */
export function translate<Value, Message>(
  codec: { encode(message: NoInfer<Message>): Uint8Array; decode(bytes: Uint8Array): Message },
  toWire: (value: Value) => NoInfer<Message>,
  fromWire: (message: NoInfer<Message>) => Value,
): Codec<Value> {
  return {
    encode: (value) => codec.encode(toWire(value)),
    decode: (bytes) => fromWire(codec.decode(bytes)),
  };
}

/** A peer's answer that does not fit the question. The caller turns to another replica. */
export class BadAnswer extends Error {
  override readonly name = 'BadAnswer';
  readonly code = 'bad-answer';
}

export function expectAnswer(holds: boolean, fault: string): void {
  if (!holds) throw new BadAnswer(`a peer's answer has ${fault}`);
}
