/* Lays out a flame graph, for one set of costs or two. Only what is wide enough to see is built. */
import { typicalCosts } from './costs.js';
import { assumedVariance } from './noise.js';
import { pairFunctions } from './pairing.js';
import { FIRST_REAL_FUNCTION, STARTUP_FUNCTION } from './recording.js';

/** @import { Costs } from './costs.js' */

/**
 * The nodes of one call tree that make up a box.
 * @typedef {{nodes: number[], weights: number[], cost: number}} Part
 *
 * @typedef {object} Box
 * @property {number} id Its function, or -1 for the root and for slivers.
 * @property {number} [slivers] How many neighbours it stands for, each too narrow to draw.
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

/** @param {Costs[]} sides @param {(Part | null)[]} parts @param {boolean} inverted @param {Uint32Array[]} [keys] What pairs their functions. */
function childrenOf(sides, parts, inverted, keys) {
    /** @type {Map<number, {id: number, parts: Part[]}>} */
    const groups = new Map();
    sides.forEach((side, which) => {
        const { calls } = side.recording;
        eachNext(side, parts[which], inverted, (node, weight) => {
            const id = calls.key[node];
            const key = keys ? keys[which][id] : id;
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
 * Makes one group of those that cost under `least`.
 * @param {{id: number, parts: Part[]}[]} groups Costliest first. @param {number} least
 * @returns {{id: number, parts: Part[], slivers?: number}[]}
 */
function mergeSlivers(groups, least) {
    const first = groups.findIndex(({ parts }) => parts[0].cost < least);
    if (first < 0) return groups;
    const slivers = groups.slice(first);
    const parts = slivers[0].parts.map((_, side) => ({
        nodes: slivers.flatMap((group) => group.parts[side].nodes),
        weights: slivers.flatMap((group) => group.parts[side].weights),
        cost: slivers.reduce((sum, group) => sum + group.parts[side].cost, 0),
    }));
    return [...groups.slice(0, first), { id: -1, parts, slivers: slivers.length }];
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
    const keys = sides[1] && pairFunctions(sides[0], sides[1]).keys;
    let zoomDepth = 0;
    for (let next; (next = pending.pop());) {
        const parent = next.box;
        const children = childrenOf(sides, next.parts, inverted, keys);
        const focus =
            parent.depth === zoomDepth && children.find(({ id }) => id === zoom[zoomDepth]);
        if (focus) zoomDepth++;
        let left = parent.left;
        const scale = focus ? 1 / focus.parts[0].cost : parent.width / parent.costs[0];
        for (const { id, parts, slivers } of mergeSlivers(
            focus ? [focus] : children,
            narrowest / scale,
        )) {
            const width = scale * parts[0].cost;
            const costs = parts.map(({ cost }) => cost);
            const box = { id, slivers, parent, depth: parent.depth + 1, left, width, parts, costs };
            boxes.push(box);
            if (!slivers) pending.push({ box, parts });
            left += width;
        }
    }
    return { boxes, zoomDepth };
}

/** A box's cost on each side, with its variance. @param {Costs[]} sides @param {Box} box */
export function estimatesOf(sides, { id, parts }) {
    return parts.map(({ nodes, weights, cost }, i) => {
        if (id > STARTUP_FUNCTION && id < FIRST_REAL_FUNCTION) return { cost, variance: cost ** 2 };
        if (id === STARTUP_FUNCTION) return { cost, variance: assumedVariance(sides[i], 0, cost) };
        const typical = typicalCosts(sides[i]);
        const sampling = nodes.reduce((sum, node, j) => sum + weights[j] * typical[node], 0);
        return { cost, variance: sampling + assumedVariance(sides[i], cost, 0) };
    });
}

/** The functions from the root down to a box. @param {Box} box */
export function pathTo(box) {
    const path = [];
    for (let at = box; at.parent; at = at.parent) if (!at.slivers) path.push(at.id);
    return path.reverse();
}

/**
 * Flags the nodes that are a match, or from which the graph goes on to one.
 * @param {Costs} costs @param {boolean[]} found @param {boolean} inverted
 */
export function nodesLeadingTo({ recording: { calls }, byCall: { total } }, found, inverted) {
    const { parent, key } = calls;
    const leads = Uint8Array.from(key, (id, node) =>
        Number(node > 0 && found[id] && total[node] > 0),
    );
    if (inverted) for (let node = 1; node < key.length; node++) leads[node] |= leads[parent[node]];
    else for (let node = key.length - 1; node > 0; node--) leads[parent[node]] |= leads[node];
    return leads;
}

/** The functions from the root down to the costliest match, if there is one. @param {Costs} costs @param {boolean[]} found @param {boolean} inverted */
export function pathToMatch(costs, found, inverted) {
    const { parent, key } = costs.recording.calls;
    const leads = nodesLeadingTo(costs, found, inverted);
    const weights = inverted ? costs.byCall.self : costs.byCall.total;
    let best = 0;
    for (let node = 1; node < key.length; node++)
        if (
            leads[node] &&
            (inverted || found[key[node]]) &&
            weights[node] > (best && weights[best])
        )
            best = node;
    const path = [];
    for (let node = best; node; node = parent[node]) path.push(key[node]);
    if (!best) return undefined;
    return inverted ? path.slice(0, path.findIndex((id) => found[id]) + 1) : path.reverse();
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
