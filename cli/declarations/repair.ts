import type { Command } from 'commander';
import { act, addCommand } from '../declare.js';

export function declareRepair(program: Command): void {
  const summary = 'stop waiting for members that do not answer, and for the partitions that only they hold';
  const giveUp = addCommand(program, 'give-up', summary, ['give-up', 'give-up --json']);
  act(giveUp, async (call) => (await import('../commands/status.js')).giveUp(call));
}
