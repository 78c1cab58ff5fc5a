/* Lays out a flame graph, for one set of costs or two. Only what is wide enough to see is built. */
import { typicalCosts } from './costs.js';

/** @import { Costs } from './costs.js' */

/**
 * The nodes of one call tree that make up a box.
 * @typedef {{nodes: number[], weights: number[], cost: number}} Part
 *
 * @typedef {object} Box
 * @property {number} id Its function, or -1 for the root.
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} left From 0 to 1, as is `width`.
 * @property {number} width
 * @property {number[]} costs One for each side.
 * @property {Part[]} parts The same.
 */

/**
 * Calls `visit` with what lies one level further from the root.
 * @param {Costs} side @param {Part | null} part Null for the root. @param {boolean} inverted
 * @param {(node: number, weight: number) => void} visit
 */
function eachNext({ recording: { calls }, byCall: { self, total } }, part, inverted, visit) {
    if (!inverted) {
        for (const node of part?.nodes ?? [0])
            for (let child = calls.firstChild[node]; child; child = calls.nextSibling[child])
                if (total[child] > 0) visit(child, total[child]);
    } else if (part) {
        for (let i = 0; i < part.nodes.length; i++)
            if (calls.parent[part.nodes[i]]) visit(calls.parent[part.nodes[i]], part.weights[i]);
    } else {
        for (let node = 1; node < self.length; node++) if (self[node] > 0) visit(node, self[node]);
    }
}

/** @param {Costs[]} sides @param {(Part | null)[]} parts @param {boolean} inverted */
function childrenOf(sides, parts, inverted) {
    /** @type {Map<number, {id: number, parts: Part[]}>} */
    const groups = new Map();
    sides.forEach((side, which) => {
        const { calls, functions } = side.recording;
        eachNext(side, parts[which], inverted, (node, weight) => {
            const id = calls.key[node];
            const key = sides.length > 1 ? functions[id].shared : id;
            let group = groups.get(key);
            if (!group && which) return;
            if (!group) {
                group = { id, parts: sides.map(() => ({ nodes: [], weights: [], cost: 0 })) };
                groups.set(key, group);
            }
            group.parts[which].nodes.push(node);
            group.parts[which].weights.push(weight);
            group.parts[which].cost += weight;
        });
    });
    return [...groups.values()].sort((a, b) => b.parts[0].cost - a.parts[0].cost || a.id - b.id);
}

/**
 * Widths follow the first side.
 * @param {Costs[]} sides
 * @param {boolean} inverted
 * @param {number[]} zoom The functions down to the box that takes the whole width.
 * @param {number} narrowest
 */
export function layOutFlame(sides, inverted, zoom, narrowest) {
    const costs = sides.map((side) => side.total);
    const roots = costs.map((cost) => ({ nodes: [0], weights: [cost], cost }));
    /** @type {Box[]} */
    const boxes = [{ id: -1, parent: null, depth: 0, left: 0, width: 1, costs, parts: roots }];
    /** @type {{box: Box, parts: (Part | null)[]}[]} */
    const pending = [{ box: boxes[0], parts: sides.map(() => null) }];
    let zoomDepth = 0;
    for (let next; (next = pending.pop());) {
        const parent = next.box;
        const children = childrenOf(sides, next.parts, inverted);
        const focus =
            parent.depth === zoomDepth && children.find(({ id }) => id === zoom[zoomDepth]);
        if (focus) zoomDepth++;
        let left = parent.left;
        for (const { id, parts } of focus ? [focus] : children) {
            const width = focus ? 1 : (parent.width * parts[0].cost) / parent.costs[0];
            if (width < narrowest) break;
            const depth = parent.depth + 1;
            const box = {
                id,
                parent,
                depth,
                left,
                width,
                parts,
                costs: parts.map(({ cost }) => cost),
            };
            boxes.push(box);
            pending.push({ box, parts });
            left += width;
        }
    }
    return { boxes, zoomDepth };
}

/** How far sampling may have moved a box's costs, summed over the sides. @param {Costs[]} sides @param {Box} box */
export function varianceOf(sides, box) {
    let variance = 0;
    box.parts.forEach(({ nodes, weights }, side) => {
        const typical = typicalCosts(sides[side]);
        nodes.forEach((node, i) => (variance += weights[i] * typical[node]));
    });
    return variance;
}

/** The functions from the root down to a box. @param {Box} box */
export function pathTo(box) {
    const path = [];
    for (let at = box; at.parent; at = at.parent) path.push(at.id);
    return path.reverse();
}

/** The cost of the samples with a flagged function on their stack. @param {Costs} costs @param {boolean[]} flagged */
export function costUnder({ recording: { calls }, byCall: { self } }, flagged) {
    const inside = new Uint8Array(self.length);
    let sum = 0;
    for (let node = 1; node < self.length; node++) {
        inside[node] = flagged[calls.key[node]] ? 1 : inside[calls.parent[node]];
        sum += self[node] * inside[node];
    }
    return sum;
}
