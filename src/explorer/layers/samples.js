/* A lane: how busy some threads were, by their samples. */
import { themed, tint } from '../base/canvas.js';
import { formatNumber, US_PER_SECOND } from '../base/format.js';
import { memo, oncePer } from '../base/memo.js';
import { extent } from '../base/numbers.js';
import { spotsUnder } from '../model/costs.js';
import { phasesUnder, sampleSpan } from '../model/recording.js';

/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Plot, Scope, Surface } from './kinds.js' */

const BIN_PIXELS = 2;
const REACH_PIXELS = 6;
const FRAMES_SHOWN = 6;
const PEAK_OVER_MEAN = 2;
/** A sample just after the view stands for time inside it. */
const LONGEST_SAMPLE_US = 20_000;

/**
 * The cost a second in each bin. A sample of CPU time is spread over the time that it stands for.
 * @param {Scope} scope @param {string} phase @param {number} picked Or -1.
 */
function binSamples({ recording, threads, view: [from, to], width }, phase, picked) {
    const { time, cost, inKernel, spot, phase: phaseOf } = recording.samples;
    const takesPhase = phasesUnder(recording, phase);
    const takesSpot = picked < 0 ? null : spotsUnder(recording, picked);
    const count = Math.ceil(width / BIN_PIXELS);
    const scale = width / BIN_PIXELS / (to - from);
    const perSecond = scale * US_PER_SECOND;
    const [user, kernel] = [new Float64Array(count), new Float64Array(count)];
    for (const thread of threads) {
        const [begin, end] = sampleSpan(recording, thread, [from, to + LONGEST_SAMPLE_US]);
        for (let i = begin; i < end; i++) {
            if (!takesPhase[phaseOf[i]] || (takesSpot && !takesSpot[spot[i]])) continue;
            const bins = inKernel[i] ? kernel : user;
            const right = (time[i] - from) * scale;
            const amount = cost[i] * perSecond;
            let bin = right | 0;
            if (!recording.costIsTime || right - amount >= bin) {
                if (bin < count) bins[bin] += amount;
                continue;
            }
            for (bin = Math.min(bin, count - 1); bin >= 0 && bin + 1 > right - amount; bin--)
                bins[bin] += Math.min(right, bin + 1) - Math.max(right - amount, bin);
        }
    }
    return { kernel, all: user.map((value, bin) => value + kernel[bin]) };
}

/** @param {Surface} surface @param {Float64Array} bins @param {string} colour */
function drawBins({ pen, y }, bins, colour) {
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

/** The sample nearest to a time and within `reach` of it, or -1. @param {Scope} scope @param {number} time @param {number} reach */
function nearestSample({ recording, threads }, time, reach) {
    let nearest = -1;
    for (const thread of threads) {
        const [begin, end] = sampleSpan(recording, thread, [time - reach, time + reach]);
        for (let i = begin; i < end; i++) {
            const distance = Math.abs(recording.samples.time[i] - time);
            if (distance <= reach) [nearest, reach] = [i, distance];
        }
    }
    return nearest;
}

/** @param {Recording} recording @param {number} sample @returns {TipRow[]} */
function describeSample({ samples, spots, calls, functions, phases }, sample) {
    /** @type {TipRow[]} */
    const rows = [];
    if (samples.phase[sample])
        rows.push({ label: 'phase', value: phases[samples.phase[sample]].path });
    let node = spots.call[samples.spot[sample]];
    for (let shown = 0; node && shown < FRAMES_SHOWN; node = calls.parent[node], shown++)
        rows.push({ code: `${shown ? '← ' : ''}${functions[calls.key[node]].name}` });
    const mode = samples.inKernel[sample] ? ', taken in the kernel' : '';
    return [...rows, { note: `Sampled. The stack is the nearest sample’s${mode}.` }];
}

/** The cores that fill one thread's lane: 1, or less where even the busiest seldom had a CPU. */
const fullLane = oncePer((/** @type {Recording} */ recording) => {
    const shares = recording.threads.map(({ start, end }, thread) => {
        const [begin, stop] = sampleSpan(recording, thread, [0, Infinity]);
        let sum = 0;
        for (let i = begin; i < stop; i++) sum += recording.samples.cost[i];
        return (sum * US_PER_SECOND) / (end - start);
    });
    return Math.min(PEAK_OVER_MEAN * extent(shares).high, 1) || 1;
});

/** @param {Scope} scope @returns {Plot} */
export function plotSamples(scope) {
    const { layer, recording, threads, view, width, x } = scope;
    const whole = binSamples(scope, '', -1);
    const binChosen = memo(binSamples);
    const unit = recording.costIsTime ? 'cores' : `${recording.event}/s`;
    const most = extent(whole.all).high;
    const limit = recording.costIsTime ? threads.length : Infinity;
    const high = limit === 1 ? fullLane(recording) : Math.min(most, limit);
    return {
        axis: { low: 0, high, format: formatNumber },
        draw(surface) {
            const { pen, phase, picked } = surface;
            pen.fillStyle = themed('border');
            for (const { start, end } of threads.map((i) => recording.threads[i]))
                pen.fillRect(x(start), Math.round(surface.y(0)) - 1, x(end) - x(start), 1);
            const narrowed = phase || picked >= 0;
            if (narrowed) drawBins(surface, whole.all, tint(layer.colour, 0.2));
            const { all, kernel } = narrowed ? binChosen(scope, phase, picked) : whole;
            drawBins(surface, all, tint(layer.colour, 0.7));
            drawBins(surface, kernel, themed(layer.colour === 'orange' ? 'red' : 'orange'));
        },
        describe({ time }) {
            const value = whole.all[Math.floor(x(time) / BIN_PIXELS)] ?? 0;
            const reach = Math.max((REACH_PIXELS * (view[1] - view[0])) / width, 1000);
            const sample = nearestSample(scope, time, reach);
            if (sample < 0) return [{ note: 'No samples here.' }];
            const shown = formatNumber(Math.min(value, limit));
            return [
                { colour: themed(layer.colour), label: unit, value: shown },
                ...describeSample(recording, sample),
            ];
        },
    };
}
