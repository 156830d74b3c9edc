/** Runs tasks one at a time, in the order asked. One that fails holds up no other. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(task);
    this.last = result.catch(() => {});
    return result;
  }

  /** Resolves when the tasks asked for so far have ended. */
  async done(): Promise<void> {
    await this.last;
  }
}
