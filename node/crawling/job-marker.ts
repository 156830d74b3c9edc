import type { JobRecord } from '../../protocol/mod.js';

/**
 * Release 0.1.0 ignores the fields that it does not know, and would crawl a job with a topic or forms as a plain one.
 * But it declines a job with a selector that it cannot use, and the job's hosts then pass to other members. So such a
 * job is signed with this among its selectors to drop.
 */
const MARKER = ':needs-topics-and-forms';

export function isGuidedRecord({ topic, formBudget }: JobRecord): boolean {
  return topic !== undefined || formBudget !== undefined;
}

export function withMarker(record: JobRecord): JobRecord {
  return isGuidedRecord(record) ? { ...record, drop: [...record.drop, MARKER] } : record;
}

export function withoutMarker(record: JobRecord): JobRecord {
  return isGuidedRecord(record) ? { ...record, drop: record.drop.filter((selector) => selector !== MARKER) } : record;
}
