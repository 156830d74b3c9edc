import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { Tinypool } from 'tinypool';
import type { EmbeddedText } from '../../index/mod.js';
import { checkModel, modelFolder, type ModelState } from './model-files.js';
import { MODEL_FILES, MODEL_ROLES, type ModelPins, type ModelRole } from './pins.js';
import type { InferenceTask } from './worker.js';

/** Tasks of a search go before those of the background, and the quick ones first. */
const PRIORITY = { background: 0, judging: 1, query: 2 };

/** A node runs its models through this. */
export interface Models {
  readonly pins: ModelPins;
  readonly states: Readonly<Record<ModelRole, ModelState>>;
  /** Looks at the files again. */
  reload(): Promise<void>;
  onChange(listener: () => void): void;
  /** These give undefined if the model is not ready, or turns out not to be. */
  embed(text: EmbeddedText, purpose: 'query' | 'background'): Promise<Float32Array | undefined>;
  judge(query: string, passage: EmbeddedText): Promise<number | undefined>;
  /** Reads part of the file that has this hash, if it belongs to a model that is ready. */
  read(sha256: string, offset: number, length: number): Promise<Uint8Array<ArrayBuffer> | undefined>;
}

export interface InferenceThread {
  run(task: InferenceTask): Promise<unknown>;
  destroy(): Promise<void>;
}

function startThread(): InferenceThread {
  return new Tinypool({
    filename: new URL('./worker.js', import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
    useAtomics: false,
    resourceLimits: { maxYoungGenerationSizeMb: 2 },
    execArgv: [],
    // The task that was running is rejected too, and its caller deals with the failure.
  }).on('error', () => {});
}

/** Runs the models of a data folder on one thread, which starts with the first task. */
export class ModelRunner implements Models {
  readonly states: Record<ModelRole, ModelState> = { embedder: 'missing', 'cross-encoder': 'missing' };
  private readonly listeners: (() => void)[] = [];
  /** The queue needs no limit of its own, because each caller awaits its result. */
  private readonly queue = new Mutex();
  private thread: InferenceThread | undefined;
  private closed = false;

  constructor(
    private readonly dataFolder: string,
    readonly pins: ModelPins,
    private readonly onFailure: (error: unknown) => void,
    private readonly start: () => InferenceThread = startThread,
  ) {}

  async reload(): Promise<void> {
    for (const role of MODEL_ROLES) {
      const state = await checkModel(modelFolder(this.dataFolder, role), this.pins[role]);
      // Ending the thread frees the memory of a model that has gone.
      if (state !== 'ready' && this.states[role] === 'ready') await this.queue.runExclusive(() => this.endThread());
      this.setState(role, state);
    }
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  embed(text: EmbeddedText, purpose: 'query' | 'background'): Promise<Float32Array | undefined> {
    return this.run('embedder', text, PRIORITY[purpose]) as Promise<Float32Array | undefined>;
  }

  judge(query: string, passage: EmbeddedText): Promise<number | undefined> {
    return this.run('cross-encoder', { ...passage, query }, PRIORITY.judging) as Promise<number | undefined>;
  }

  async read(sha256: string, offset: number, length: number): Promise<Uint8Array<ArrayBuffer> | undefined> {
    for (const role of MODEL_ROLES.filter((each) => this.states[each] === 'ready')) {
      const name = MODEL_FILES.find((each) => this.pins[role].files[each].sha256 === sha256);
      const file = name && (await open(join(modelFolder(this.dataFolder, role), name)).catch(() => undefined));
      if (file === undefined) continue;
      const { buffer, bytesRead } = await file
        .read(new Uint8Array(length), 0, length, offset)
        .finally(() => file.close());
      return buffer.subarray(0, bytesRead);
    }
    return undefined;
  }

  close(): Promise<void> {
    this.closed = true;
    return this.queue.runExclusive(() => this.endThread());
  }

  private run(role: ModelRole, input: Omit<InferenceTask, 'folder' | 'pin'>, priority: number): Promise<unknown> {
    const task = { ...input, folder: modelFolder(this.dataFolder, role), pin: this.pins[role] };
    return this.queue.runExclusive(async () => {
      if (this.closed || this.states[role] !== 'ready') return undefined;
      try {
        return await (this.thread ??= this.start()).run(task);
      } catch (error) {
        this.onFailure(error);
        await this.endThread();
        this.setState(role, (await checkModel(task.folder, task.pin)) === 'missing' ? 'missing' : 'damaged');
        return undefined;
      }
    }, priority);
  }

  private setState(role: ModelRole, state: ModelState): void {
    if (this.states[role] === state) return;
    this.states[role] = state;
    for (const listener of this.listeners) listener();
  }

  private async endThread(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    await thread?.destroy();
  }
}
