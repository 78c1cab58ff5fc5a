/* What threads did at each moment, one state on top of another: running, waiting for a CPU, and
 * waiting by reason. What the chosen cost, phase or function leaves out is pale. */
import { themed, tint } from '../base/canvas.js';
import { formatNumber } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent } from '../base/numbers.js';
import { hasCost } from '../model/recording.js';
import {
    holderOf,
    REASONS,
    reasonsIn,
    reasonTitle,
    stateOfSpot,
    withWaits,
} from '../model/waits.js';
import { BIN_PIXELS, binSamples, drawBins, stacked } from './bins.js';
import { drawKey, keyHeight } from './key.js';
import { describeSample, nearestSample, stackOf } from './nearest.js';
import { drawLives, plotSamples } from './samples.js';

/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Plot, Scope, Surface } from './kinds.js' */

/** Where all waits are left out, they are strong enough for their reasons to be told apart. */
const [PALE, ALL_LEFT_OUT, STRONG] = [0.25, 0.45, 0.8];
/** The states are the kernel, user mode, and then the reasons. */
const FIRST_WAIT = 2;
const KEY_COLUMNS = 2;

/** @param {Scope} scope @param {string} cost @returns {Scope} */
const inCost = (scope, cost) => ({ ...scope, recording: scope.recording.inCost(cost) });

/** The bins of each state, in the scope's cost. @param {Scope} scope @param {string} phase @param {number} picked */
function binStates(scope, phase, picked) {
    const { streams } = scope.recording.cost;
    const take = (/** @type {boolean} */ has) => (has ? scope : { ...scope, threads: [] });
    const [running, ...waits] = binSamples(
        take(streams.includes('wait')),
        phase,
        picked,
        stateOfSpot(scope.recording),
        1 + REASONS.length,
    );
    const [user, kernel] = binSamples(take(streams.includes('cpu')), phase, picked);
    return [kernel, streams.length > 1 ? running.map((all, i) => all - kernel[i]) : user, ...waits];
}

/** What the holder of a lock was doing at a time. @param {Scope} scope @param {number} holder @param {number} time @returns {TipRow[]} */
function describeHolder(scope, holder, time) {
    const { name, id } = scope.recording.threads[holder];
    const [nearest] = ['cpu', 'wait']
        .map((cost) => {
            const within = { ...inCost(scope, cost), threads: [holder] };
            const { recording } = within;
            const hasStack = (/** @type {number} */ i) =>
                REASONS[stateOfSpot(recording)[recording.samples.spot[i]] - 1] !== 'cpu';
            return { recording, ...nearestSample(within, time, hasStack) };
        })
        .filter(({ sample }) => sample >= 0)
        .sort((a, b) => a.distance - b.distance);
    const stack = nearest ? stackOf(nearest.recording, nearest.sample) : [];
    const place = stack.find(({ own }) => own) ?? stack[0];
    return [
        { label: 'held by', value: `${name} (${id})` },
        ...(place ? [{ label: 'which was in', value: place.bare }] : []),
    ];
}

/** The stack of the nearest sample in a state. @param {Scope} scope @param {number} state @param {number} time @returns {TipRow[]} */
function describeState(scope, state, time) {
    const within = inCost(scope, state < FIRST_WAIT ? 'cpu' : 'wait');
    const { recording } = within;
    const { samples, spots, causes } = recording;
    const stateOf = (/** @type {number} */ i) =>
        1 + stateOfSpot(recording)[samples.spot[i]] - samples.inKernel[i];
    const { sample, thread } = nearestSample(within, time, (i) => stateOf(i) === state);
    if (sample < 0) return [{ note: 'Sampled.' }];
    const cause = causes[spots.cause[samples.spot[sample]] - 1];
    const holder = cause ? holderOf(recording, thread, sample) : -1;
    return [
        ...(cause?.object ? [{ label: 'waits for', value: cause.object }] : []),
        ...(holder < 0 ? [] : describeHolder(scope, holder, samples.time[sample])),
        ...describeSample(recording, sample),
    ];
}

/** @param {Scope} scope */
function statesFor({ layer }) {
    return [
        { name: 'in the kernel', colour: layer.colour === 'orange' ? 'red' : 'orange' },
        { name: 'running', colour: layer.colour },
        ...REASONS.map((reason) => ({ name: reasonTitle(reason), colour: `wait-${reason}` })),
    ];
}

/**
 * @param {Scope} scope @param {Float64Array[]} whole The bins of each state.
 * @param {(phase: string, picked: number) => Float64Array[]} binChosen The part of them to show strongly.
 * @returns {Plot}
 */
function plotStates(scope, whole, binChosen) {
    const [states, tops, chosenFor] = [statesFor(scope), stacked(whole), memo(binChosen)];
    const present = states.flatMap((_, state) => (whole[state].some(Boolean) ? state : []));
    const most = scope.threads.length;
    /** @type {Surface['y'] | undefined} */
    let lastY;
    return {
        axis: {
            low: 0,
            high: Math.min(extent(tops[tops.length - 1]).high, most),
            format: formatNumber,
        },
        draw(surface) {
            const chosen = chosenFor(surface.phase, surface.picked);
            const isWhole =
                scope.recording.cost.name === 'cpu' && !surface.phase && surface.picked < 0;
            lastY = surface.y;
            for (const state of present.toReversed()) {
                const [{ colour }, all] = [states[state], whole[state]];
                const strong = tops[state].map(
                    (top, i) => top - Math.max(all[i] - chosen[state][i], 0),
                );
                /* Drawing takes most of a redraw's time, so what would be covered is left out. */
                if (chosen[state] !== all)
                    drawBins(surface, tops[state], tint(colour, isWhole ? ALL_LEFT_OUT : PALE));
                if (chosen[state].some(Boolean)) drawBins(surface, strong, tint(colour, STRONG));
            }
        },
        describe({ time, y }) {
            const bin = Math.floor(scope.x(time) / BIN_PIXELS);
            const here = present.filter((state) => whole[state][bin] > 0);
            if (!here.length) return [{ note: 'No samples here.' }];
            const pointed =
                here.find((state) => lastY && lastY(tops[state][bin]) <= y) ??
                here[here.length - 1];
            return [
                ...here.toReversed().map((state) => ({
                    colour: themed(states[state].colour),
                    label: states[state].name,
                    value: formatNumber(Math.min(whole[state][bin], most)),
                })),
                ...describeState(scope, pointed, time),
            ];
        },
    };
}

/**
 * The layer 'samples'. It shows waits where a recording has them, but for a cost that is no time, and
 * for the CPU time of several threads: their idle helpers would dwarf it.
 * @param {Scope} scope @returns {Plot}
 */
export function plotLane(scope) {
    const { recording, threads } = scope;
    const { name, unit } = recording.cost;
    if (!hasCost(recording, 'wall') || unit !== 'seconds' || (name === 'cpu' && threads.length > 1))
        return plotSamples(scope);
    const [running, waiting] = ['cpu', 'wait'].map((cost) =>
        binStates(inCost(scope, cost), '', -1),
    );
    const whole = [...running.slice(0, FIRST_WAIT), ...waiting.slice(FIRST_WAIT)];
    /** @type {Record<string, Float64Array[]>} */
    const known = { cpu: running, wait: waiting, wall: whole };
    const plot = plotStates(
        scope,
        whole,
        (phase, picked) => (!phase && picked < 0 && known[name]) || binStates(scope, phase, picked),
    );
    return {
        ...plot,
        axis: {
            low: 0,
            high: Math.min(threads.length, Math.ceil(plot.axis?.high || 1)),
            format: formatNumber,
        },
        draw(surface) {
            drawLives(scope, surface);
            plot.draw(surface);
        },
    };
}

/** @param {Recording} recording */
export function waitsHeight(recording) {
    return keyHeight(reasonsIn(recording).length, KEY_COLUMNS);
}

/** The layer 'waits': those of the chosen cost, or else all. @param {Scope} asked @returns {Plot} */
export function plotWaits(asked) {
    if (!hasCost(asked.recording, 'wait'))
        return { draw() {}, describe: () => [], remark: `${asked.recording.name} has no waits` };
    const scope = { ...asked, recording: withWaits(asked.recording) };
    /** @param {string} phase @param {number} picked */
    const binWaits = (phase, picked) =>
        binStates(scope, phase, picked).map((bins, state) =>
            state < FIRST_WAIT ? bins.fill(0) : bins,
        );
    const whole = binWaits('', -1);
    const plot = plotStates(scope, whole, (phase, picked) =>
        phase || picked >= 0 ? binWaits(phase, picked) : whole,
    );
    const key = reasonsIn(scope.recording).map((reason) => ({
        name: reason === 'cpu' ? 'for a CPU' : reason,
        colour: `wait-${reason}`,
    }));
    return {
        ...plot,
        writesInGutter: true,
        draw(surface) {
            plot.draw(surface);
            drawKey(surface, key, KEY_COLUMNS);
        },
    };
}
