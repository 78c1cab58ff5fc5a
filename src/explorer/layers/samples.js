/* A lane: how busy some threads were, by their samples. */
import { themed, tint } from '../base/canvas.js';
import { formatNumber, US_PER_SECOND } from '../base/format.js';
import { memo, oncePer } from '../base/memo.js';
import { extent } from '../base/numbers.js';
import { ranksOf } from '../model/ranks.js';
import { sampleSpan } from '../model/recording.js';
import { BIN_PIXELS, binSamples, drawBins, stacked } from './bins.js';
import { describeSample, nearestSample } from './nearest.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { Plot, Scope, Surface } from './kinds.js' */

const PEAK_OVER_MEAN = 2;
/** A thread with less than this part of the cost of its rank's busiest is only a helper. */
const HELPER_SHARE = 0.1;

/** @param {Scope} scope @param {string} phase @param {number} picked Or -1. */
function binModes(scope, phase, picked) {
    const [kernel, all] = stacked(binSamples(scope, phase, picked).reverse());
    return { kernel, all };
}

/** Each thread's mean CPU use, in cores. */
const coresOf = oncePer((/** @type {Recording} */ recording) =>
    recording.threads.map(({ start, end }, thread) => {
        const [begin, stop] = sampleSpan(recording, thread, [0, Infinity]);
        let sum = 0;
        for (let i = begin; i < stop; i++) sum += recording.samples.cost[i];
        return (sum * US_PER_SECOND) / (end - start);
    }),
);

/** What fills the lane of any of these sets of threads: a core for each that works, or less where even the busiest seldom had a CPU. @param {Recording} recording @param {number[][]} lanes */
function fullLane(recording, lanes) {
    const needs = lanes.map((threads) => {
        const cores = threads.map((thread) => coresOf(recording)[thread]);
        const least = HELPER_SHARE * extent(cores).high;
        const working = cores.filter((each) => each >= least);
        const most = PEAK_OVER_MEAN * working.reduce((sum, each) => sum + each, 0);
        return Math.min(most, working.length * recording.mostPerThread);
    });
    return extent(needs).high || 1;
}

const fullThreadLane = oncePer((/** @type {Recording} */ recording) =>
    fullLane(
        recording,
        recording.threads.map((_, thread) => [thread]),
    ),
);

const fullRankLane = oncePer((/** @type {Recording} */ recording) =>
    fullLane(
        recording,
        [...ranksOf(recording).values()].map(({ threads }) => threads),
    ),
);

/** @param {Scope} scope @param {Surface} surface */
export function drawLives({ recording, threads, x }, { pen, y }) {
    pen.fillStyle = themed('border');
    for (const { start, end } of threads.map((i) => recording.threads[i]))
        pen.fillRect(x(start), Math.round(y(0)) - 1, x(end) - x(start), 1);
}

/** @param {Scope} scope @returns {Plot} */
export function plotSamples(scope) {
    const { layer, recording, threads, x } = scope;
    const whole = binModes(scope, '', -1);
    const binChosen = memo(binModes);
    const unit = recording.cost.rate;
    const most = extent(whole.all).high;
    const limit = threads.length * recording.mostPerThread;
    const high = layer.owner.startsWith('rank:')
        ? fullRankLane(recording)
        : limit === 1
          ? fullThreadLane(recording)
          : Math.min(most, limit);
    return {
        axis: { low: 0, high, format: formatNumber },
        draw(surface) {
            const { phase, picked } = surface;
            drawLives(scope, surface);
            const narrowed = phase || picked >= 0;
            if (narrowed) drawBins(surface, whole.all, tint(layer.colour, 0.2));
            const { all, kernel } = narrowed ? binChosen(scope, phase, picked) : whole;
            drawBins(surface, all, tint(layer.colour, 0.7));
            drawBins(surface, kernel, themed(layer.colour === 'orange' ? 'red' : 'orange'));
        },
        describe({ time }) {
            const value = whole.all[Math.floor(x(time) / BIN_PIXELS)] ?? 0;
            const { sample } = nearestSample(scope, time);
            if (sample < 0) return [{ note: 'No samples here.' }];
            const shown = formatNumber(Math.min(value, limit));
            return [
                { colour: themed(layer.colour), label: unit, value: shown },
                ...describeSample(recording, sample),
            ];
        },
    };
}
