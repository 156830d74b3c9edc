import { type Diagnosis, findNode, isUnused, NodeError, storageTools } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { FAILED } from '../terminal/failure.js';
import { bold, clean, count, green, printResult, progress } from '../terminal/output.js';

export async function doctor(invocation: Invocation, { rebuild }: { rebuild?: true }): Promise<void> {
  const { folder, json } = invocation;
  const running = (await findNode(folder)) !== undefined;
  const { requestRebuild, hasStore, withStore } = await storageTools();
  // The index may be so damaged that no node starts, so the request goes straight into the store.
  if (rebuild && !running && !(await isUnused(folder)) && (await hasStore(folder)))
    await withStore(folder, requestRebuild);
  if (!json) progress(rebuild ? 'Rebuilding the indexes' : 'Checking');
  const show = (diagnosis: Diagnosis): void => {
    printResult(json, diagnosis, describe(diagnosis, rebuild === true));
    if (diagnosis.findings.length > 0) process.exitCode = FAILED;
  };
  await withNode(invocation, 'read', async (client) =>
    show(await client.post('/doctor', { rebuild: rebuild && running })),
  ).catch((error: unknown) => {
    if (!(error instanceof NodeError) || error.code !== 'damaged-index') throw error;
    const at = error.message.lastIndexOf('; ');
    const [problem, mend] = [error.message.slice(0, at), error.message.slice(at + 2)];
    show({ checked: { pages: 0, members: 0 }, findings: [{ check: 'index', problem, mend, examples: [] }], notes: [] });
  });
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
