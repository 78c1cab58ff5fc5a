/* The samples of a cost, made from the streams that src/analysis/page/samples.c wrote. */
import { spanOf } from '../base/numbers.js';

/** @import { Column } from './unpack.js' */

/**
 * @typedef {object} Samples By thread, and then by time.
 * @property {Column} ends Where each thread's samples end.
 * @property {Column} time For one that lasted, of its end.
 * @property {Float64Array | null} length How long each lasted; null if none did.
 * @property {Float64Array} longest The greatest length in each thread.
 * @property {Column} spot
 * @property {Column} phase
 * @property {Column} count How many of the recording's it stands for.
 * @property {Float32Array} cost
 * @property {Uint8Array} inKernel
 * @property {Column} [chance] That it had of being taken, where each was taken apart from the others.
 * @property {{born: Column, died: Column}} [lives] Of heap blocks. What is left of a mapping is born after its time.
 */

const KERNEL_KIND = 2;
const NS_PER_US = 1000;
const SECONDS_PER_NS = 1e-9;

/** @param {Column} ends @param {Float64Array | null} length */
function longestOf(ends, length) {
    return Float64Array.from(ends, (_, thread) => {
        let longest = 0;
        for (let [i, end] = spanOf(ends, thread); length && i < end; i++)
            if (length[i] > longest) longest = length[i];
        return longest;
    });
}

/**
 * Waits come with their ends in nanoseconds, the gap before each, and a cost for each nanosecond.
 * @param {Samples} samples @param {Column} gaps @returns {Samples}
 */
function withLengths(samples, gaps) {
    const { time: ends, cost } = samples;
    const [time, length] = [new Float64Array(ends.length), new Float64Array(ends.length)];
    for (let i = 0; i < ends.length; i++) {
        const ns = ends[i] - (i ? ends[i - 1] : 0) - gaps[i];
        time[i] = ends[i] / NS_PER_US;
        length[i] = ns / NS_PER_US;
        cost[i] *= ns * SECONDS_PER_NS;
    }
    return { ...samples, time, length, longest: longestOf(samples.ends, length) };
}

/** As src/analysis/page/blocks.c wrote them. @param {(name: string) => Column} read @returns {Samples} */
function readBlocks(read) {
    const [ends, time, delay, life] = ['threadEnd', 'time', 'delay', 'life'].map(read);
    const born = time.map((sampled, i) => sampled + delay[i]);
    const died = born.map((start, i) => (life[i] ? start + life[i] - 1 : Infinity));
    return {
        ...{ ends, time, length: null, longest: longestOf(ends, null), lives: { born, died } },
        spot: read('spot'),
        chance: read('chance'),
        phase: read('phase'),
        count: new Uint32Array(time.length).fill(1),
        cost: new Float32Array(read('bytes')),
        inKernel: new Uint8Array(time.length),
    };
}

/** @param {Record<string, Column>} columns @param {string} stream @returns {Samples} */
export function readStream(columns, stream) {
    const read = (/** @type {string} */ name) => columns[`${stream}.${name}`];
    if (read('life')) return readBlocks(read);
    const kinds = read('kind');
    const costsByKind = ['eventCost', 'userCost', 'kernelCost'].map(read);
    const taken = new Uint32Array(costsByKind.length);
    const cost = new Float32Array(kinds.length);
    const inKernel = new Uint8Array(kinds.length);
    for (let i = 0; i < kinds.length; i++) {
        cost[i] = costsByKind[kinds[i]][taken[kinds[i]]++];
        inKernel[i] = kinds[i] === KERNEL_KIND ? 1 : 0;
    }
    const [ends, time, spot, phase, count] = ['threadEnd', 'time', 'spot', 'phase', 'count'].map(
        read,
    );
    const longest = longestOf(ends, null);
    const samples = { ends, time, length: null, longest, spot, phase, count, cost, inKernel };
    return read('gap') ? withLengths(samples, read('gap')) : { ...samples, chance: read('chance') };
}

/** @typedef {{samples: Samples, factors?: Column}} Part A sample whose factor is 0 is left out. */

/** @param {Part} part */
function countOf({ samples, factors }) {
    let count = samples.time.length;
    for (const factor of factors ?? []) if (factor === 0) count--;
    return count;
}

/** @param {Part[]} parts @returns {Samples} */
function roomFor(parts) {
    const count = parts.reduce((sum, part) => sum + countOf(part), 0);
    const { ends, longest } = parts[0].samples;
    return {
        ends: ends.slice(),
        time: new Float64Array(count),
        length: parts.some(({ samples }) => samples.length) ? new Float64Array(count) : null,
        longest: longest.map((_, thread) =>
            Math.max(...parts.map(({ samples }) => samples.longest[thread])),
        ),
        spot: new Uint32Array(count),
        phase: new Uint32Array(count),
        count: new Uint32Array(count),
        cost: new Float32Array(count),
        inKernel: new Uint8Array(count),
        chance: parts[0].samples.chance && new Float32Array(count),
    };
}

/** Weighs the samples of one or two streams, and merges them by time. @param {Part[]} parts */
export function mergeStreams(parts) {
    const [first, second = first] = parts;
    if (parts.length === 1 && !first.factors) return first.samples;
    const all = roomFor(parts);
    for (let thread = 0, a = 0, b = 0, at = 0; thread < all.ends.length; thread++) {
        const [endA, endB] = [first.samples.ends[thread], parts[1]?.samples.ends[thread] ?? 0];
        while (a < endA || b < endB) {
            const isFirst =
                b >= endB || (a < endA && first.samples.time[a] <= second.samples.time[b]);
            const { samples, factors } = isFirst ? first : second;
            const i = isFirst ? a++ : b++;
            const factor = factors ? factors[i] : 1;
            if (factor === 0) continue;
            all.time[at] = samples.time[i];
            if (all.length && samples.length) all.length[at] = samples.length[i];
            if (all.chance && samples.chance) all.chance[at] = samples.chance[i];
            all.spot[at] = samples.spot[i];
            all.phase[at] = samples.phase[i];
            all.count[at] = samples.count[i];
            all.inKernel[at] = samples.inKernel[i];
            all.cost[at++] = samples.cost[i] * factor;
        }
        all.ends[thread] = at;
    }
    return all;
}
