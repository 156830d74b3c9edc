import { compareHits, type Hit } from '../../model/mod.js';

/** Keeps the best `k` hits so far, in a binary heap with the worst on top. */
export class TopKHeap {
  private readonly heap: Hit[] = [];

  constructor(private readonly k: number) {}

  /** Returns the hit that a new one must beat, once there are `k`. */
  get worst(): Hit | undefined {
    return this.heap.length === this.k ? this.heap[0] : undefined;
  }

  /** `hit` must beat `worst`. */
  add(hit: Hit): void {
    const { heap } = this;
    let at = 0;
    if (heap.length < this.k) {
      for (at = heap.length; at > 0 && compareHits(hit, heap[(at - 1) >> 1]) > 0; at = (at - 1) >> 1) {
        heap[at] = heap[(at - 1) >> 1];
      }
    } else {
      for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
        if (child + 1 < heap.length && compareHits(heap[child + 1], heap[child]) > 0) child++;
        if (compareHits(heap[child], hit) < 0) break;
        heap[at] = heap[child];
      }
    }
    heap[at] = hit;
  }

  sorted(): Hit[] {
    return this.heap.toSorted(compareHits);
  }
}
