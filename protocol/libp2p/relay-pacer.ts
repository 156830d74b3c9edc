import type { Stream } from '@libp2p/interface';

const TICK_MS = 20;
/** This is yamux's first window. A paused stream still receives one window, and passes it on at once when resumed. */
const WINDOW_BYTES = 256 * 1024;

/**
 * Keeps all relayed traffic together within a rate, by a token bucket that holds one second's bytes. A stream that
 * overdraws the bucket, or whose bytes the other side does not take, is paused. That slows its sender and loses nothing.
 */
export class RelayPacer {
  /** Maps each paused stream to the one that its bytes go to, in the order in which they were paused. */
  private readonly paused = new Map<Stream, Stream>();
  private tokens: number;
  private refilled: number;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly bytesPerSecond: number) {
    this.tokens = bytesPerSecond;
    this.refilled = performance.now();
  }

  /** Keeps a stream's window at its first size. yamux widens it within a few frames, and never takes credit back. */
  limitWindow(stream: Stream): void {
    const window = { maxStreamWindowSize: WINDOW_BYTES, recvWindow: WINDOW_BYTES };
    if (Number.isFinite(this.bytesPerSecond)) Object.assign(stream, window);
  }

  /** Paces the bytes that the relay copies from `source` to `sink`. */
  pace(source: Stream, sink: Stream): void {
    this.limitWindow(source);
    source.addEventListener('message', ({ data }) => {
      this.refill();
      this.tokens -= data.byteLength;
      // yamux forgets a pause that is made while `resume` hands out the buffered bytes.
      if (this.tokens < 0 || sink.writeBufferLength > 0) queueMicrotask(() => this.pause(source, sink));
    });
    source.addEventListener('close', () => this.paused.delete(source));
  }

  private pause(source: Stream, sink: Stream): void {
    if (source.readStatus !== 'readable') return;
    source.pause();
    this.paused.set(source, sink);
    this.timer ??= setInterval(() => this.resumeSome(), TICK_MS).unref();
  }

  private resumeSome(): void {
    this.refill();
    for (const [source, sink] of this.paused) {
      if (this.tokens < 0) break;
      if (sink.status === 'open' && sink.writeBufferLength > 0) continue;
      this.paused.delete(source);
      try {
        source.resume();
      } catch (error) {
        source.abort(error as Error);
      }
    }
    if (this.paused.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private refill(): void {
    const now = performance.now();
    if (now <= this.refilled) return;
    this.tokens = Math.min(this.bytesPerSecond, this.tokens + ((now - this.refilled) / 1000) * this.bytesPerSecond);
    this.refilled = now;
  }
}
