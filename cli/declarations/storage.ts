import type { Command } from 'commander';

export function declareStorage(_program: Command): void {}
