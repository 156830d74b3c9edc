/** Counting semaphores by name, first come first served. An unused name takes no memory. */
export class Slots {
  private readonly names = new Map<string, { taken: number; waiting: (() => void)[] }>();

  constructor(private readonly size: number) {}

  async run<Value>(name: string, task: () => Promise<Value>): Promise<Value> {
    const state = this.names.get(name) ?? { taken: 0, waiting: [] };
    this.names.set(name, state);
    if (state.taken < this.size) state.taken++;
    else await new Promise<void>((resolve) => state.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = state.waiting.shift();
      if (next) next();
      else if (--state.taken === 0) this.names.delete(name);
    }
  }
}
