/* KB-KNN and CU-KNN. Both search a group of queries, from query `first` on, and leave each one's k keys in
 * bands, nearest first. */

/* The bits of a distance order as it does, so keys order by distance and then by row. */
#define NO_KEY ULONG_MAX

ulong key_of(float distance, int row) {
    return upsample(as_uint(distance), (uint)row);
}

/* KB-KNN. A work-item measures one reference against a band of queries in local memory, so that each value
 * read from global memory serves 16 pairs. */
KERNEL void kb_measure(global const float *restrict references, global const float *restrict queries,
                       global float16 *restrict distances, int rows, int cols, int first, int bands) {
    local float block[BLOCK * LANES] __attribute__((aligned(64)));
    const int band = get_group_id(0) % bands, row = get_group_id(0) / bands * GROUP + get_local_id(0);
    const float16 found = distances_to_band(references, min(row, rows - 1), cols,
                                            queries + place(first + band * LANES, 0, cols), 1, block);
    if (row < rows) {
        distances[(size_t)band * rows + row] = found;
    }
}

/* KB-KNN's selection: k bubble passes at once, as a chain of k work-items. Each keeps the least key that it
 * has seen and hands the other on, one step behind the one before, so the chain ends up holding the k least.
 *
 * A chain takes one slice of a query's `length` entries. Those are distances, or, if `keyed`, the keys that
 * an earlier call left for its slices. A work-group holds as many chains as fit. */
KERNEL void kb_bubble(global const float *restrict entries, global ulong *restrict least, int keyed,
                      int length, int slice_length, int slices, int queries, int k) {
    local ulong inlets[2][GROUP];
    const int item = get_local_id(0), pass = item % k, chains = GROUP / k;
    const size_t chain = get_group_id(0) * chains + item / k;
    const int query = chain % queries, slice = chain / queries;
    const bool active = item < chains * k && slice < slices;
    const int begin = active ? slice * slice_length : 0,
              count = active ? min(slice_length, length - begin) : 0;

    ulong kept = NO_KEY, fetched = NO_KEY;
    inlets[0][item] = NO_KEY;
    for (int step = 0, turn = 0; step < slice_length + k; step++, turn = turn + 1 < k ? turn + 1 : 0) {
        /* The chain fetches its next k entries together, and its work-items take turns to feed them in. */
        if (turn == 0) {
            fetched = NO_KEY;
            if (step + pass < count) {
                const size_t at = place(query, begin + step + pass, length);
                fetched =
                    keyed ? ((global const ulong *)entries)[at] : key_of(entries[at], begin + step + pass);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (active) {
            const ulong arrived = inlets[step & 1][item];
            if (pass == turn) {
                inlets[~step & 1][item - pass] = fetched;
            }
            if (pass + 1 < k) {
                inlets[~step & 1][item + 1] = max(kept, arrived);
            }
            kept = min(kept, arrived);
        }
    }
    if (active) {
        least[place(query, slice * k + pass, slices * k)] = kept;
    }
}

/* CU-KNN. A work-item measures one pair, with the query in local memory, and finds its rank in the work-group
 * by counting. Consecutive groups take the same references, which a cache can then keep. */
KERNEL void cu_local_k(global const float *restrict references, global const float *restrict queries,
                       global ulong *restrict lists, int rows, int cols, int first, int count, int k) {
    local float block[BLOCK];
    local ulong keys[GROUP];
    const int item = get_local_id(0), query = get_group_id(0) % count, list = get_group_id(0) / count;
    const int row = list * GROUP + item;
    global const float *values = references + place(min(row, rows - 1), 0, cols);
    float total = 0.0f;
    for (int column = 0; column < cols; column += BLOCK) {
        const int width = min(BLOCK, cols - column);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width) {
            block[item] = queries[place(first + query, column + item, cols)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = 0.0f;
        for (int c = 0; c < width; c++) {
            const float difference = values[(size_t)(column + c) * LANES] - block[c];
            sum += difference * difference;
        }
        total += sum;
    }
    const ulong key = key_of(row < rows ? total : INFINITY, row);
    keys[item] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    int rank = 0;
    for (int other = 0; other < GROUP; other++) {
        rank += keys[other] < key;
    }
    if (rank < k) {
        lists[((size_t)list * k + rank) * count + query] = key;
    }
}

/* CU-KNN. One work-item merges a query's sorted lists, leaving each at its first key that is too far. */
KERNEL void cu_merge(global const ulong *restrict lists, global ulong *restrict least, int list_count,
                     int count, int k) {
    const int query = get_global_id(0);
    if (query >= count) {
        return;
    }
    ulong best[MAX_K];
    for (int i = 0; i < k; i++) {
        best[i] = NO_KEY;
    }
    for (int list = 0; list < list_count; list++) {
        for (int rank = 0; rank < k; rank++) {
            const ulong key = lists[((size_t)list * k + rank) * count + query];
            if (key > best[k - 1]) {
                break;
            }
            int i = k - 1;
            for (; i > 0 && best[i - 1] > key; i--) {
                best[i] = best[i - 1];
            }
            best[i] = key;
        }
    }
    for (int i = 0; i < k; i++) {
        least[place(query, i, k)] = best[i];
    }
}
