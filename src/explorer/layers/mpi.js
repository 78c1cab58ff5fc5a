/* The time in each call of MPI, by the samples' stacks, one call on top of another. */
import { themed, tint } from '../base/canvas.js';
import { formatNumber, formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent } from '../base/numbers.js';
import { mpiOf } from '../model/ranks.js';
import { BIN_PIXELS, binSamples, drawBins, stacked } from './bins.js';
import { drawKey, keyHeight } from './key.js';

/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Plot, Scope, Surface } from './kinds.js' */

/** The height of a strip with room for the key. @param {Recording} recording */
export function mpiHeight(recording) {
    return keyHeight(mpiOf(recording).groups.length);
}

/** First comes what is outside MPI. @param {Parameters<typeof binSamples>[0]} scope @param {string} phase @param {number} picked */
export function binByCall(scope, phase, picked) {
    const { groups, groupOfSpot } = mpiOf(scope.recording);
    return binSamples(scope, phase, picked, groupOfSpot, groups.length + 1);
}

/** Each call's share of one bin. @param {Recording} recording @param {Float64Array[]} bins @param {number} bin @returns {TipRow[]} */
export function describeCalls(recording, bins, bin) {
    const all = bins.reduce((sum, group) => sum + group[bin], 0);
    return mpiOf(recording).groups.flatMap(({ name, colour }, i) => {
        const share = bins[i + 1][bin] / all;
        return share > 0 ? { colour: themed(colour), label: name, value: formatShare(share) } : [];
    });
}

/** @param {Scope} scope @returns {Plot} */
export function plotMpi(scope) {
    const { layer, recording, x } = scope;
    const { groups } = mpiOf(recording);
    const whole = binByCall(scope, '', -1);
    const sums = stacked(whole.slice(1));
    const chosenSums = memo((/** @type {string} */ phase, /** @type {number} */ picked) =>
        stacked(binByCall(scope, phase, picked).slice(1)),
    );
    /** @param {Surface} surface @param {Float64Array[]} all @param {number} strength */
    function drawSums(surface, all, strength) {
        for (let i = groups.length - 1; i >= 0; i--)
            drawBins(surface, all[i], tint(groups[i].colour, strength));
    }
    /* Over a lane it takes the lane's scale, which is the same for every rank. */
    const isOverLane = layer.owner && layer.axis;
    const high = isOverLane ? 0 : extent(sums.at(-1) ?? []).high;
    return {
        axis: { low: 0, high, format: formatNumber },
        writesInGutter: !layer.owner,
        draw(surface) {
            const { phase, picked } = surface;
            const narrowed = phase || picked >= 0;
            if (narrowed) drawSums(surface, sums, 0.2);
            drawSums(surface, narrowed ? chosenSums(phase, picked) : sums, 0.9);
            if (!layer.owner) drawKey(surface, groups);
        },
        describe({ time }) {
            const rows = describeCalls(recording, whole, Math.floor(x(time) / BIN_PIXELS));
            return rows.length ? [...rows, { note: 'Sampled: shares of the stacks here.' }] : [];
        },
    };
}
