import { Semaphore } from 'async-mutex';

/** Keeps one semaphore for each key. A key that is not in use takes no memory. */
export class KeyedSemaphore {
  private readonly semaphores = new Map<string, Semaphore>();

  constructor(private readonly size: number) {}

  run<Output>(key: string, task: () => Promise<Output>): Promise<Output> {
    const semaphore = this.semaphores.get(key) ?? new Semaphore(this.size);
    this.semaphores.set(key, semaphore);
    return semaphore.runExclusive(task).finally(() => {
      if (semaphore.getValue() === this.size && this.semaphores.get(key) === semaphore) this.semaphores.delete(key);
    });
  }
}
