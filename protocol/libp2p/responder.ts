import type { Stream, StreamMessageEvent } from '@libp2p/interface';
import { MAX_MESSAGE_BYTES, type PeerId, type RequestHandler } from '../model/transport.js';
import { type Frame, FrameReader, FrameWriter, tooLarge } from './frames.js';

/** Once any of these three limits is reached, a peer's further requests wait in its stream. */
export const MAX_RUNNING = 64;
const MAX_RUNNING_BYTES = 2 * MAX_MESSAGE_BYTES;
const MAX_BACKLOG_BYTES = MAX_MESSAGE_BYTES;
/** Running requests still add their responses to a full backlog. Past this size the stream is closed. */
const MAX_UNSENT_BYTES = 16 * MAX_MESSAGE_BYTES;

interface Inbound {
  readonly stream: Stream;
  readonly reader: FrameReader;
  readonly writer: FrameWriter;
}

/** Answers one peer's requests. It outlives each stream, so a peer cannot escape its limits by opening another. */
export class Responder {
  private inbound: Inbound | undefined;
  private running = 0;
  private runningBytes = 0;
  private pumping = false;

  constructor(
    private readonly peer: PeerId,
    private readonly handler: RequestHandler,
    private readonly onFault: (error: unknown) => void,
    /** It is called when the responder has neither a stream nor a running request, and can be discarded. */
    private readonly onDone: () => void,
  ) {}

  /** A peer asks over one stream, so a new one means that it has given up the last. */
  accept(stream: Stream, firstBytes: StreamMessageEvent['data']): void {
    const previous = this.inbound;
    const inbound = { stream, reader: new FrameReader(), writer: new FrameWriter(stream) };
    inbound.reader.push(firstBytes);
    this.inbound = inbound;
    previous?.stream.abort(new Error('The peer opened another stream'));
    stream.maxWriteBufferLength = MAX_UNSENT_BYTES;
    stream.addEventListener('message', ({ data }) => {
      inbound.reader.push(data);
      this.pump();
    });
    stream.addEventListener('idle', () => queueMicrotask(() => this.pump()));
    stream.addEventListener('remoteCloseWrite', () => stream.abort(new Error('The peer closed the stream')));
    stream.addEventListener('close', () => {
      if (this.inbound === inbound) this.inbound = undefined;
      this.pump();
    });
    if (stream.status !== 'open') this.inbound = undefined;
    this.pump();
  }

  private pump(): void {
    const { inbound } = this;
    if (!inbound) return this.running === 0 ? this.onDone() : undefined;
    // Resuming a stream delivers its buffer at once; pausing it again from in there would not reach the peer.
    if (this.pumping) return;
    this.pumping = true;
    try {
      this.takeRequests(inbound);
    } catch (error) {
      this.fail(inbound, error);
    } finally {
      this.pumping = false;
    }
  }

  private takeRequests(inbound: Inbound): void {
    const { stream, reader, writer } = inbound;
    while (this.running < MAX_RUNNING && this.runningBytes < MAX_RUNNING_BYTES && writer.backlog < MAX_BACKLOG_BYTES) {
      const frame = reader.next();
      if (frame) void this.answer(inbound, frame);
      else if (stream.readStatus === 'paused') stream.resume();
      else return;
    }
    stream.pause();
  }

  private async answer(inbound: Inbound, { id, body }: Frame): Promise<void> {
    this.running++;
    this.runningBytes += body.length;
    try {
      const response = await this.handler(this.peer, body);
      if (response.length > MAX_MESSAGE_BYTES) throw tooLarge('response', response.length, MAX_MESSAGE_BYTES);
      if (this.inbound === inbound) inbound.writer.write({ id, body: response });
    } catch (error) {
      this.fail(inbound, error);
    }
    this.running--;
    this.runningBytes -= body.length;
    this.pump();
  }

  private fail({ stream }: Inbound, error: unknown): void {
    this.onFault(error);
    stream.abort(new Error('Bad request', { cause: error }));
  }
}
