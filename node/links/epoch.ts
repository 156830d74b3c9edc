import {
  addDigests,
  type PeerId,
  Phase,
  type Random,
  Refusal,
  type Step,
  type StepResult,
} from '../../protocol/mod.js';

/** What is left to pass on shrinks by 0.85 or more each round, so honest workers end long before this. */
const MAX_ROUNDS = 400;

export interface EpochResult {
  /** The digest of the links that were read and of the entries that were left. */
  graphDigest: number;
  rounds: number;
}

/** Takes the workers through one epoch, in step. `workers` has one for each partition. Rejects if any of them fails. */
export async function runEpoch(
  workers: PeerId[],
  random: Random,
  ask: (worker: PeerId, step: Step) => Promise<StepResult>,
): Promise<EpochResult> {
  const epoch = Math.floor(random() * 2 ** 48);
  const crew = [...new Set(workers)].filter((worker) => worker !== '');
  let steps = 0;
  let failed = false;
  const take = (phase: Phase): Promise<number[]> => {
    const step = { epoch, number: steps++, phase, workers: phase === Phase.load ? workers : [] };
    return Promise.all(
      crew.map(async (worker) => {
        let value: number | undefined;
        while (value === undefined && !failed) ({ value } = await ask(worker, step));
        return value ?? 0;
      }),
    );
  };
  try {
    for (const phase of [Phase.load, Phase.send, Phase.sort]) await take(phase);
    let rounds = 1;
    while ((await take(Phase.iterate)).some((sent) => sent > 0)) {
      if (++rounds > MAX_ROUNDS) throw new Refusal('failed', `the ranks did not come to rest in ${MAX_ROUNDS} rounds`);
    }
    return { graphDigest: (await take(Phase.commit)).reduce(addDigests, 0), rounds };
  } catch (error) {
    failed = true;
    throw error;
  }
}
