import type { Command } from 'commander';

export function declareTrust(_program: Command): void {}
