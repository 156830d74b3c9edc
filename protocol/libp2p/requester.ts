import type { Connection, Stream } from '@libp2p/interface';
import { MAX_MESSAGE_BYTES, type PeerId, TransportError } from '../model/transport.js';
import { FrameReader, FrameWriter } from './frames.js';

/** Past either of these two limits, a request to the peer is refused at once. */
export const MAX_PENDING = 4096;
const MAX_WAITING_BYTES = 16 * MAX_MESSAGE_BYTES;
/** Past this backlog, requests wait in the `Requester`, where an abort can still withdraw them. */
const MAX_BACKLOG_BYTES = 256 * 1024;

export interface Outbound {
  connection: Connection;
  stream: Stream;
}

interface RequesterEvents {
  /** A caller gave up, and nothing had come from the peer since it asked. */
  onSilence(connection: Connection): void;
  /** The stream is gone, and every request has failed. The next needs a new `Requester`. */
  onEnd(): void;
}

type Settle = (outcome: Uint8Array | TransportError) => void;

/** Sends requests to one peer over one stream. Requests may be made while the stream is still opening. */
export class Requester {
  private readonly pending = new Map<number, Settle>();
  /** The bodies of pending requests that are not yet written, oldest first. */
  private readonly waiting = new Map<number, Uint8Array>();
  private waitingBytes = 0;
  private nextId = 0;
  private reads = 0;
  private open: (Outbound & { writer: FrameWriter }) | undefined;
  private ended = false;

  constructor(
    private readonly peer: PeerId,
    opening: Promise<Outbound>,
    private readonly events: RequesterEvents,
  ) {
    opening.then(
      (outbound) => this.attach(outbound),
      (error: TransportError) => this.end(error),
    );
  }

  request(body: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.pending.size >= MAX_PENDING || this.waitingBytes + body.length > MAX_WAITING_BYTES) {
        throw new TransportError('unreachable', `Too many requests wait for ${this.peer}; try again later`);
      }
      const id = this.nextId;
      this.nextId = (id + 1) >>> 0;
      const readsBefore = this.reads;
      const abort = (): void => {
        settle(aborted(this.peer));
        if (this.open && this.reads === readsBefore) this.events.onSilence(this.open.connection);
      };
      const settle: Settle = (outcome) => {
        signal.removeEventListener('abort', abort);
        this.pending.delete(id);
        this.stopWaiting(id);
        if (outcome instanceof TransportError) reject(outcome);
        else resolve(outcome);
      };
      signal.addEventListener('abort', abort);
      this.pending.set(id, settle);
      this.waiting.set(id, body);
      this.waitingBytes += body.length;
      this.send();
    });
  }

  end(error: TransportError): void {
    if (this.ended) return;
    this.ended = true;
    this.events.onEnd();
    for (const settle of this.pending.values()) settle(error);
    this.open?.stream.abort(error);
  }

  private attach({ connection, stream }: Outbound): void {
    const lost = (cause?: unknown): void =>
      this.end(new TransportError('unreachable', `The stream to ${this.peer} was closed; try again`, { cause }));
    if (this.ended) return stream.abort(new Error('No longer wanted'));
    if (stream.status !== 'open') return lost();
    this.open = { connection, stream, writer: new FrameWriter(stream) };
    const reader = new FrameReader();
    stream.addEventListener('message', ({ data }) => {
      this.reads++;
      reader.push(data);
      try {
        // An unknown id belongs to a request whose caller gave up.
        for (let frame = reader.next(); frame; frame = reader.next()) this.pending.get(frame.id)?.(frame.body);
      } catch (error) {
        this.end(error as TransportError);
      }
    });
    stream.addEventListener('idle', () => queueMicrotask(() => this.send()));
    stream.addEventListener('remoteCloseWrite', () => lost());
    stream.addEventListener('close', ({ error }) => lost(error));
    this.send();
  }

  private send(): void {
    const writer = this.open?.writer;
    if (!writer) return;
    for (const [id, body] of this.waiting) {
      if (writer.backlog >= MAX_BACKLOG_BYTES) return;
      this.stopWaiting(id);
      writer.write({ id, body });
    }
  }

  private stopWaiting(id: number): void {
    this.waitingBytes -= this.waiting.get(id)?.length ?? 0;
    this.waiting.delete(id);
  }
}

export function aborted(target: string): TransportError {
  return new TransportError('aborted', `No answer from ${target} in time; check that it runs and can be reached`);
}
