import {
  addDigests,
  type EpochStep,
  type PeerId,
  Phase,
  type Random,
  Refusal,
  type StepResult,
} from '../../protocol/mod.js';

/** The rank left to propagate shrinks by a factor of 0.85 each round, so honest workers converge long before this. */
const MAX_ROUNDS = 400;

export interface EpochResult {
  /** This digest covers the links that the epoch read and the entries that were stored when it ended. */
  graphDigest: number;
  rounds: number;
}

/** Takes the workers through one epoch in lockstep. `workers` has one for each partition. Rejects if any fails. */
export async function runEpoch(
  workers: PeerId[],
  random: Random,
  ask: (worker: PeerId, step: EpochStep) => Promise<StepResult>,
): Promise<EpochResult> {
  const epoch = Math.floor(random() * 2 ** 48);
  const members = [...new Set(workers)].filter((worker) => worker !== '');
  let steps = 0;
  let failed = false;
  const runPhase = (phase: Phase): Promise<number[]> => {
    const step = { epoch, number: steps++, phase, workers: phase === Phase.load ? workers : [] };
    return Promise.all(
      members.map(async (worker) => {
        let value: number | undefined;
        while (value === undefined && !failed) ({ value } = await ask(worker, step));
        return value ?? 0;
      }),
    );
  };
  try {
    for (const phase of [Phase.load, Phase.send, Phase.sort]) await runPhase(phase);
    let rounds = 1;
    while ((await runPhase(Phase.iterate)).some((sent) => sent > 0)) {
      if (++rounds > MAX_ROUNDS) throw new Refusal('failed', `the ranks did not come to rest in ${MAX_ROUNDS} rounds`);
    }
    return { graphDigest: (await runPhase(Phase.commit)).reduce(addDigests, 0), rounds };
  } catch (error) {
    failed = true;
    throw error;
  }
}
