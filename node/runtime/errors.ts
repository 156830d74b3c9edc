/** Codes under which the caller asked for something that cannot be; all others are failures on the way. */
const USAGE_CODES: ReadonlySet<string> = new Set(['bad-request', 'query-limit', 'plan-unavailable']);

/** An expected failure. Its message is one line, with the cause and what mends it. */
export class NodeError extends Error {
  override readonly name = 'NodeError';

  constructor(
    /** Stable, for programs: kebab-case, such as `other-swarm`. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get isUsage(): boolean {
    return USAGE_CODES.has(this.code);
  }
}
