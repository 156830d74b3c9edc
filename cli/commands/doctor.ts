import { type Diagnosis, findNode, isUnused, NodeError, storageTools } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { FAILED } from '../terminal/failure.js';
import { bold, clean, count, green, printResult, progress } from '../terminal/output.js';

/** These failures keep a node from starting, and are reported as findings of these checks. */
const CHECK_OF: Record<string, 'index' | 'store' | undefined> = { 'damaged-index': 'index', 'damaged-store': 'store' };

export async function doctor(invocation: Invocation, options: { rebuild?: true; repair?: true }): Promise<void> {
  const { folder, json } = invocation;
  const { rebuild = false, repair = false } = options;
  const running = (await findNode(folder)) !== undefined;
  const { hasRun, repairStore, requestRebuild, withStore } = await storageTools();
  const unused = !running && (await isUnused(folder));
  if (!json) progress(repair ? 'Repairing the store' : rebuild ? 'Rebuilding the indexes' : 'Checking');
  const show = (diagnosis: Diagnosis, rebuilt: boolean): void => {
    printResult(json, diagnosis, describe(diagnosis, rebuilt));
    if (diagnosis.findings.length > 0) process.exitCode = FAILED;
  };
  try {
    // The store or the index may be so damaged that no node starts, so these work on the folder itself.
    if (!running && !unused && (await hasRun(folder))) {
      if (repair) await repairStore(folder);
      if (rebuild) await withStore(folder, requestRebuild);
    }
    await withNode(invocation, 'read', async (client) =>
      show(await client.post('/doctor', { rebuild: rebuild && running }), rebuild),
    );
  } catch (error) {
    const check = error instanceof NodeError ? CHECK_OF[error.code] : undefined;
    if (check === undefined) throw error;
    const { message } = error as NodeError;
    const at = message.lastIndexOf('; ');
    const finding = { check, problem: message.slice(0, at), mend: message.slice(at + 2), examples: [] };
    show({ checked: { pages: 0, members: 0 }, findings: [finding], notes: [] }, false);
  }
}

function describe({ checked, findings, notes }: Diagnosis, rebuilt: boolean): string[] {
  const verdict =
    findings.length === 0 ? green('Nothing is wrong.') : bold(`Found ${count(findings.length, 'problem')}.`);
  return [
    ...findings.flatMap(({ check, problem, mend, examples }) => [
      `${bold(check)}: ${clean(problem)}`,
      ...examples.map((example) => `    ${clean(example)}`),
      `  To mend it: ${clean(mend)}.`,
      '',
    ]),
    ...notes.map(clean),
    `${rebuilt ? 'Rebuilt the indexes. ' : ''}Checked ${count(checked.pages, 'page')} and ${count(checked.members, 'other member')}. ${verdict}`,
  ];
}
