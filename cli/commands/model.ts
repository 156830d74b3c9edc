import { resolve } from 'node:path';
import {
  type Client,
  findNode,
  isUnused,
  type ModelPin,
  type ModelRole,
  type ModelSource,
  modelTools,
  NodeError,
} from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { describeModel, embeddingProgress, meaningRows, progressBar } from '../terminal/meaning.js';
import { clean, count, figure, note, printResult, progress, table } from '../terminal/output.js';

const POLL_MS = 1000;

interface ModelOptions {
  from?: string;
  crossEncoder?: true;
}

export async function model(
  invocation: Invocation,
  action: 'status' | 'install' | 'embed' | 'remove',
  { from, crossEncoder }: ModelOptions,
): Promise<void> {
  if (from !== undefined && action !== 'install') throw wrongUsage('--from belongs to "rookery model install"');
  if (from === '') throw wrongUsage('--from is empty; name a folder');
  // This refuses a folder that belongs to something else.
  await isUnused(invocation.folder);
  const role = crossEncoder ? 'cross-encoder' : 'embedder';
  if (action === 'install') return install(invocation, role, from);
  if (action === 'remove') return remove(invocation, role);
  return action === 'embed' ? embed(invocation) : status(invocation);
}

async function install(invocation: Invocation, role: ModelRole, from: string | undefined): Promise<void> {
  const { folder, json } = invocation;
  const tools = await modelTools();
  const pin = (await tools.readPins(folder))[role];
  const total = tools.modelBytes(pin);
  const signal = interruptSignal();
  const fetchFrom = async (source: ModelSource): Promise<string | undefined> => {
    const onProgress = (done: number): void =>
      progress(`${progressBar(done, total)} of ${megabytes(total)} from ${source.name}`);
    return (await tools.installModel(folder, role, pin, source, { signal, onProgress })) ? source.name : undefined;
  };
  const running = (await findNode(folder))?.client;
  const fromHub = (): Promise<string | undefined> => fetchFrom(tools.hubSource(pin));
  let source: string | undefined;
  if (from === 'swarm') source = await withNode(invocation, 'read', (client) => fetchFrom(swarmSource(client, role)));
  else if (from !== undefined && from !== 'hub') source = await fetchFrom(tools.folderSource(resolve(from)));
  else if (from === 'hub' || !(await running?.status())?.meaning.members) source = await fromHub();
  else {
    source = await fetchFrom(swarmSource(running!, role)).catch((error: unknown) => {
      if (!(error instanceof NodeError)) throw error;
      note('The other members could not supply the model, so it is downloaded.');
      return fromHub();
    });
  }
  await running?.post('/model/reload');
  const outcome =
    source === undefined
      ? `${pin.name} is installed already.`
      : `Installed ${sized(pin, total)} from ${clean(source)}.`;
  printResult(json, { name: pin.name, bytes: total, from: source }, [outcome, nextStep(role, running !== undefined)]);
}

function swarmSource(client: Client, role: ModelRole): ModelSource {
  return { name: 'the swarm', read: (file, signal) => client.download('/model/file', { role, file }, signal) };
}

function nextStep(role: ModelRole, isRunning: boolean): string {
  if (role === 'cross-encoder') return 'It now reorders the best results here; "search --no-rerank" leaves it out.';
  return isRunning
    ? 'Pages get their vectors in the background; "rookery status" shows the progress.'
    : 'Pages get their vectors while the node runs: start it with "rookery start", or run "rookery model embed".';
}

async function remove({ folder, json }: Invocation, role: ModelRole): Promise<void> {
  const tools = await modelTools();
  const pin = (await tools.readPins(folder))[role];
  const removed = (await tools.checkModel(tools.modelFolder(folder, role), pin)) !== 'missing';
  await tools.removeModel(folder, role);
  await (await findNode(folder))?.client.post('/model/reload');
  const kept = role === 'embedder' ? ' This node now searches by words, and keeps the vectors that it has.' : '';
  printResult(json, { name: pin.name, removed }, [
    removed ? `Removed ${pin.name}.${kept}` : `${pin.name} is not installed.`,
  ]);
}

async function status({ folder, json }: Invocation): Promise<void> {
  const running = (await findNode(folder))?.client;
  if (running !== undefined) {
    await running.post('/model/reload');
    const { meaning } = await running.status();
    return printResult(json, meaning, table(meaningRows(meaning)));
  }
  const tools = await modelTools();
  const pins = await tools.readPins(folder);
  const [embedder, crossEncoder] = await Promise.all(
    (['embedder', 'cross-encoder'] as const).map(async (role) => ({
      name: pins[role].name,
      state: await tools.checkModel(tools.modelFolder(folder, role), pins[role]),
    })),
  );
  const rows = [
    ['Model', describeModel(embedder)],
    ['Cross-encoder', describeModel(crossEncoder, ' --cross-encoder')],
  ];
  printResult(json, { model: embedder, crossEncoder }, table(rows));
}

function embed(invocation: Invocation): Promise<void> {
  return withNode(invocation, 'work', async (client) => {
    for (;;) {
      const { embedding } = await client.post('/model/embed');
      const { meaning, pending } = await client.wait('settled', POLL_MS, interruptSignal());
      if (!embedding)
        throw new NodeError('model-unavailable', `no model can embed pages: ${describeModel(meaning.model)}`);
      const { done, total } = embeddingProgress(meaning);
      const counted = `${figure(done)} of ${count(total, 'page')}`;
      if (!pending.includes('embedding')) return printResult(invocation.json, meaning, [`${counted} have vectors.`]);
      progress(`${progressBar(done, total)} ${counted}`);
    }
  });
}

function sized({ name }: ModelPin, bytes: number): string {
  return `${name} (${megabytes(bytes)})`;
}

function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 1e6)} MB`;
}
