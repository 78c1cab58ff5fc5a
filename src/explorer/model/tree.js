/* Trees of stacks, in typed arrays. Node 0 is the root, and a parent comes before its children.
 * Nothing here recurses, so any depth is safe. */

/** @import { Column } from './unpack.js' */

/**
 * @typedef {object} Tree
 * @property {Uint32Array} parent
 * @property {Column} key What each node stands for.
 * @property {Uint32Array} firstChild Or 0.
 * @property {Uint32Array} nextSibling Or 0.
 */

/** @param {Column} parents @param {Column} key @returns {Tree} */
export function makeTree(parents, key) {
    const parent = new Uint32Array(parents);
    const firstChild = new Uint32Array(parent.length);
    const nextSibling = new Uint32Array(parent.length);
    for (let node = parent.length - 1; node > 0; node--) {
        nextSibling[node] = firstChild[parent[node]];
        firstChild[parent[node]] = node;
    }
    return { parent, key, firstChild, nextSibling };
}

/** A tree that is built from its root down. */
export function growTree() {
    const [parents, keys] = [[0], [0]];
    /* Most nodes have one child, so only the others are in a map. */
    const eldest = [0];
    /** @type {Map<number, Map<number, number>>} */
    const younger = new Map();
    /** @param {number} parent @param {number} key */
    function add(parent, key) {
        parents.push(parent);
        eldest.push(0);
        return keys.push(key) - 1;
    }
    return {
        /** The child with this key, which is added if need be. @param {number} parent @param {number} key */
        child(parent, key) {
            eldest[parent] ||= add(parent, key);
            if (keys[eldest[parent]] === key) return eldest[parent];
            if (!younger.has(key)) younger.set(key, new Map());
            const byParent = /** @type {Map<number, number>} */ (younger.get(key));
            if (!byParent.has(parent)) byParent.set(parent, add(parent, key));
            return byParent.get(parent) ?? 0;
        },
        /** The node with this key among a node and its ancestors, or 0. @param {number} node @param {number} key */
        findAbove(node, key) {
            while (node && keys[node] !== key) node = parents[node];
            return node;
        },
        finish: () => makeTree(Uint32Array.from(parents), Uint32Array.from(keys)),
    };
}

/** Each node's cost with that of all under it. @param {Tree} tree @param {Float64Array} self */
export function addUp({ parent }, self) {
    const total = self.slice();
    for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
    return total;
}

/**
 * Flags the nodes with no ancestor in their group. Totals over those count recursion once.
 * @param {Tree} tree @param {ArrayLike<number>} groupOfKey Each is below the number of keys.
 */
export function outermost({ parent, key, firstChild, nextSibling }, groupOfKey) {
    const flags = new Uint8Array(parent.length);
    const open = new Uint32Array(groupOfKey.length);
    for (let node = firstChild[0]; node;) {
        flags[node] = open[groupOfKey[key[node]]]++ ? 0 : 1;
        let next = firstChild[node];
        for (; !next && node; node = parent[node]) {
            open[groupOfKey[key[node]]]--;
            next = nextSibling[node];
        }
        node = next;
    }
    return flags;
}

/**
 * Adds values up by group.
 * @param {ArrayLike<number>} values @param {ArrayLike<number>} groupOf @param {number} groups
 * @param {Uint8Array} [taken] Flags the values that count.
 */
export function sumBy(values, groupOf, groups, taken) {
    const sums = new Float64Array(groups);
    for (let i = 0; i < values.length; i++)
        if (values[i] !== 0 && (!taken || taken[i])) sums[groupOf[i]] += values[i];
    return sums;
}
