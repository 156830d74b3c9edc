import { type Codec, Refusal } from '../model/method.js';

/** Makes a codec for one of the index's types from a protobuf codec. A message is malformed if `fromWire` throws. */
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

/** An answer that does not fit its question counts as the peer's failure, so the caller turns to another replica. */
export function expectAnswer(holds: boolean, fault: string): void {
  if (!holds) throw new Refusal('failed', `a peer's answer has ${fault}`);
}
