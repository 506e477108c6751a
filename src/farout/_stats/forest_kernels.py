"""The inner loops of the forest: making keys, growing trees and scoring rows."""

import numpy as np

from farout._arrays import Array
from farout._stats.jit import inlined, kernel

KEY_OFFSET = np.float32(2.0**-6)
KEY_ZERO = int(KEY_OFFSET.view(np.int32))
KEY_SHIFT = 13
LARGEST_KEY = 32_767


@inlined
def _key(z: np.float32) -> int:
    key = (np.float32(abs(z) + KEY_OFFSET).view(np.int32) - KEY_ZERO) >> KEY_SHIFT
    held = key if key < LARGEST_KEY else LARGEST_KEY
    return held if z > 0 else -held if z < 0 else 0  # type: ignore[return-value]


@kernel
def to_keys(block: Array, centre: Array, scale: Array, tiles: Array) -> None:
    """Order-preserving 16-bit keys: the leading bits of each cell's distance from the median. Missing is the median."""
    size = tiles.shape[2]
    for column in range(len(block)):
        middle, factor = centre[column], 1 / scale[column]
        for t in range(len(tiles)):
            values, keys = block[column, t * size : (t + 1) * size], tiles[t, column]
            for i in range(len(values)):
                keys[i] = _key(np.float32((values[i] - middle) * factor))


@inlined
def grow_tree(
    sample: Array,
    levels: Array,
    members: Array,
    columns: Array,
    draws: Array,
    nodes: Array,
    feature: Array,
    threshold: Array,
    links: Array,
    sizes: Array,
    depths: Array,
) -> int:
    """Grow one isolation tree on the rows `members`, breadth first, and return its number of splits.

    Split s moves the rows of leaf links[s, 2] that exceed its threshold to the new leaf s + 1. links[s, 0] and
    links[s, 1] are the next split on each side, and sizes[s] the rows that went each way.
    """
    deepest = 0
    while (1 << deepest) < len(members):
        deepest += 1
    # A node is (first member, end, depth, leaf, parent split, side).
    nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3], nodes[0, 4] = 0, len(members), 0, 0, -1
    splits, node = 0, -1
    while node < 2 * splits:
        node += 1
        first, end, depth, leaf = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
        depths[leaf, 0], depths[leaf, 1] = depth, end - first
        untried = len(columns) if depth < deepest and end - first > 1 else 0
        draw, column = draws[splits, 0], 0
        low = high = sample[0, 0]
        while untried and low == high:
            # The draw's unused digits pick again when a column is constant here.
            draw *= untried
            place = int(draw)
            draw -= place
            untried -= 1
            column = columns[place]
            columns[place], columns[untried] = columns[untried], column
            low = high = sample[column, members[first]]
            for i in range(first + 1, end):
                value = sample[column, members[i]]
                low = value if value < low else low
                high = value if value > high else high
        if low == high:
            continue
        # The cut is uniform between the values that the keys stand for, not between the keys.
        wanted = levels[low] + draws[splits, 1] * (levels[high] - levels[low])
        cut = min(max(int(_key(np.float32(wanted))), int(low)), high - 1)
        while cut > low and levels[cut] > wanted:
            cut -= 1
        while cut + 1 < high and levels[cut + 1] <= wanted:
            cut += 1
        middle = first
        for i in range(first, end):
            member = members[i]
            members[i], members[middle] = members[middle], member
            middle += sample[column, member] <= cut
        feature[splits], threshold[splits], links[splits, 2] = column, cut, leaf
        sizes[splits, 0], sizes[splits, 1] = middle - first, end - middle
        if node:
            links[nodes[node, 4], nodes[node, 5]] = splits
        for side in range(2):
            child = 2 * splits + 1 + side
            nodes[child, 0], nodes[child, 1] = middle if side else first, end if side else middle
            nodes[child, 2], nodes[child, 3] = depth + 1, splits + 1 if side else leaf
            nodes[child, 4], nodes[child, 5] = splits, side
        splits += 1
    return splits


@kernel
def grow_trees(
    sample: Array,
    levels: Array,
    members: Array,
    columns: Array,
    draws: Array,
    nodes: Array,
    splits: Array,
    feature: Array,
    threshold: Array,
    links: Array,
    sizes: Array,
    depths: Array,
) -> None:
    """`grow_tree` for each row of its arrays. `members` and `columns` may have one row for all."""
    for t in range(len(splits)):
        rows, chosen = members[t % len(members)], columns[t % len(columns)]
        splits[t] = grow_tree(
            sample, levels, rows, chosen, draws[t], nodes, feature[t], threshold[t], links[t], sizes[t], depths[t]
        )


@kernel
def list_steps(
    splits: Array, feature: Array, threshold: Array, links: Array, path: Array, steps: Array, ends: Array
) -> None:
    """The splits as `sweep_trees` takes them. A last split into leaves of one depth changes no score, so it goes."""
    kept = 0
    for tree in range(len(splits)):
        for s in range(splits[tree]):
            old = links[tree, s, 2]
            steps[kept, 0], steps[kept, 1] = feature[tree, s], threshold[tree, s]
            steps[kept, 2], steps[kept, 3] = old, s + 1
            kept += (links[tree, s, 0] >= 0) | (links[tree, s, 1] >= 0) | (path[tree, old] != path[tree, s + 1])
        ends[tree + 1] = kept


@kernel
def sweep_trees(tiles: Array, steps: Array, ends: Array, path: Array, leaves: Array, out: Array) -> None:
    """Sum path lengths by applying each split to a whole tile of rows, a loop that vectorises.

    A step is (column, threshold, old leaf, new leaf). Leaf numbers are bytes, so a tree has at most 256.
    """
    for t in range(len(tiles)):
        tile, total = tiles[t], out[t]
        for tree in range(len(path)):
            for i in range(len(leaves)):
                leaves[i] = 0
            for s in range(ends[tree], ends[tree + 1]):
                keys, cut = tile[np.uint16(steps[s, 0])], steps[s, 1]
                old, new = np.uint8(steps[s, 2]), np.uint8(steps[s, 3])
                for i in range(len(leaves)):
                    leaf = leaves[i]
                    leaves[i] = new if (leaf == old) & (keys[i] > cut) else leaf
            lengths = path[tree]
            for i in range(len(leaves)):
                total[i] += lengths[leaves[i]]


@kernel
def walk_trees(
    keys: Array,
    splits: Array,
    feature: Array,
    threshold: Array,
    links: Array,
    surprise: Array,
    path: Array,
    blame: Array,
    out: Array,
) -> None:
    """Sum path lengths row by row, for trees of any size, and credit each split's surprise to its column."""
    for tree in range(len(splits)):
        for i in range(len(out)):
            s, leaf = 0 if splits[tree] else -1, 0
            while s >= 0:
                column = feature[tree, s]
                side = int(keys[column, i] > threshold[tree, s])
                blame[column, i] += surprise[tree, s, side]
                leaf = s + 1 if side else leaf
                s = links[tree, s, side]
            out[i] += path[tree, leaf]
