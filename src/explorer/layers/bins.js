/* Samples, added up in bins of a few pixels, for the layers that draw them. */
import { US_PER_SECOND } from '../base/format.js';
import { indices, spreadOver } from '../base/numbers.js';
import { spotsUnder } from '../model/costs.js';
import { phasesUnder, touchingSpan } from '../model/recording.js';

/** @import { Scope, Surface } from './kinds.js' */

export const BIN_PIXELS = 2;
/** The longest time that one sample is spread over. A sample this far past the view may still cover
 * time inside it. */
const LONGEST_SAMPLE_US = 20_000;

/**
 * Gives a function that adds one thread's samples to bins: a row of `count` for each group. The
 * groups are those of `groupOfSpot`, or else user and kernel time. A bin holds cost a second, and a
 * sample of CPU time is spread over the time that it stands for, as a wait is over its length.
 * @param {Pick<Scope, 'recording' | 'view' | 'width'>} scope
 * @param {string} phase @param {number} picked Or -1.
 * @param {Uint8Array} [groupOfSpot]
 */
export function makeBinner({ recording, view: [from, to], width }, phase, picked, groupOfSpot) {
    const takesPhase = phase ? phasesUnder(recording, phase) : null;
    const takesSpot = picked < 0 ? null : spotsUnder(recording, picked);
    const count = Math.ceil(width / BIN_PIXELS) | 0;
    const scale = width / BIN_PIXELS / (to - from);
    const settings = {
        takesPhase,
        takesSpot,
        groupOfSpot,
        count,
        from,
        scale,
        spreads: recording.mostPerThread === 1,
    };
    /** @param {number} thread @param {Float64Array} bins */
    const add = (thread, bins) =>
        addToBins(
            recording.samples,
            touchingSpan(recording, thread, [from, to + LONGEST_SAMPLE_US]),
            settings,
            bins,
        );
    return { count, add };
}

/**
 * A zoom of a large job spends most of its time here.
 * @param {Scope['recording']['samples']} samples @param {number[]} span
 * @param {{takesPhase: Uint8Array | null, takesSpot: Uint8Array | null, groupOfSpot?: Uint8Array, count: number, from: number, scale: number, spreads: boolean}} settings
 * @param {Float64Array} bins
 */
function addToBins({ time, length, cost, inKernel, spot, phase }, span, settings, bins) {
    const { takesPhase, takesSpot, groupOfSpot, count, from, scale, spreads } = settings;
    const perSecond = scale * US_PER_SECOND;
    for (let i = span[0] | 0, end = span[1] | 0; i < end; i++) {
        if (takesPhase !== null && takesPhase[phase[i]] === 0) continue;
        if (takesSpot !== null && takesSpot[spot[i]] === 0) continue;
        const first = Math.imul(
            groupOfSpot === undefined ? inKernel[i] : groupOfSpot[spot[i]],
            count,
        );
        const right = (time[i] - from) * scale;
        const amount = cost[i] * perSecond;
        const bin = right | 0;
        const left =
            right - (length !== null && length[i] ? length[i] * scale : spreads ? amount : 0);
        if (left < bin) spreadOver(bins, first, count, left, right, amount);
        else if (bin < count) bins[first + bin] += amount;
    }
}

/**
 * The bins of some threads together, for each group.
 * @param {Pick<Scope, 'recording' | 'threads' | 'view' | 'width'>} scope
 * @param {string} phase @param {number} picked @param {Uint8Array} [groupOfSpot]
 */
export function binSamples(scope, phase, picked, groupOfSpot, groupCount = 2) {
    const { count, add } = makeBinner(scope, phase, picked, groupOfSpot);
    const all = new Float64Array(groupCount * count);
    for (const thread of scope.threads) add(thread, all);
    return indices(groupCount).map((group) => all.subarray(group * count, (group + 1) * count));
}

/** Each group with those before it added. @param {Float64Array[]} groups */
export function stacked(groups) {
    const sums = groups.map((bins) => bins.slice());
    for (let group = 1; group < sums.length; group++)
        sums[group].forEach((_, bin) => (sums[group][bin] += sums[group - 1][bin]));
    return sums;
}

/** @param {Surface} surface @param {Float64Array} bins @param {string} colour */
export function drawBins({ pen, y }, bins, colour) {
    pen.fillStyle = colour;
    const base = Math.round(y(0));
    for (let first = 0, next = 1; first < bins.length; first = next++) {
        if (!(bins[first] > 0)) continue;
        const top = Math.round(y(bins[first]));
        while (bins[next] > 0 && Math.round(y(bins[next])) === top) next++;
        pen.fillRect(
            first * BIN_PIXELS,
            base,
            (next - first) * BIN_PIXELS,
            Math.min(top - base, -1),
        );
    }
}
