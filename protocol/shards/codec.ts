import { type Codec, Refusal } from '../model/method.js';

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

/** An answer that does not fit its question counts as the peer's failure, so the caller turns to another replica. */
export function expectAnswer(holds: boolean, fault: string): void {
  if (!holds) throw new Refusal('failed', `a peer's answer has ${fault}`);
}
