import type { Command } from 'commander';

export function declareMembership(_program: Command): void {}
