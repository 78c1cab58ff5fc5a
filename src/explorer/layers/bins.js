/* Samples, added up in bins of a few pixels, for the layers that draw them. */
import { US_PER_SECOND } from '../base/format.js';
import { indices } from '../base/numbers.js';
import { spotsUnder } from '../model/costs.js';
import { phasesUnder, sampleSpan } from '../model/recording.js';

/** @import { Scope, Surface } from './kinds.js' */

export const BIN_PIXELS = 2;
/** The longest time that one sample is spread over. A sample this far past the view may still cover
 * time inside it. */
const LONGEST_SAMPLE_US = 20_000;

/**
 * The cost a second in each bin, for each group: those that `groupOfSpot` gives, or else user and
 * kernel time. A sample of CPU time is spread over the time that it stands for.
 * @param {Pick<Scope, 'recording' | 'threads' | 'view' | 'width'>} scope
 * @param {string} phase @param {number} picked Or -1.
 * @param {Uint8Array} [groupOfSpot]
 */
export function binSamples(scope, phase, picked, groupOfSpot, groupCount = 2) {
    const { recording, threads, width } = scope;
    const [from, to] = scope.view;
    const { time, cost, inKernel, spot, phase: phaseOf } = recording.samples;
    const takesPhase = phasesUnder(recording, phase);
    const takesSpot = picked < 0 ? null : spotsUnder(recording, picked);
    const count = Math.ceil(width / BIN_PIXELS);
    const scale = width / BIN_PIXELS / (to - from);
    const perSecond = scale * US_PER_SECOND;
    const all = new Float64Array(groupCount * count);
    for (const thread of threads) {
        const [begin, end] = sampleSpan(recording, thread, [from, to + LONGEST_SAMPLE_US]);
        for (let i = begin; i < end; i++) {
            if (!takesPhase[phaseOf[i]] || (takesSpot && !takesSpot[spot[i]])) continue;
            const first = (groupOfSpot ? groupOfSpot[spot[i]] : inKernel[i]) * count;
            const right = (time[i] - from) * scale;
            const amount = cost[i] * perSecond;
            let bin = right | 0;
            if (right - amount / recording.mostPerThread >= bin) {
                if (bin < count) all[first + bin] += amount;
                continue;
            }
            for (bin = Math.min(bin, count - 1); bin >= 0 && bin + 1 > right - amount; bin--)
                all[first + bin] += Math.min(right, bin + 1) - Math.max(right - amount, bin);
        }
    }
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
