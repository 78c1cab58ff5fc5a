/* Turns layers into plots for one view, and draws a strip of them. */
import { penFor, themed } from '../base/canvas.js';
import { oncePer } from '../base/memo.js';
import { clamp, roundBound, roundStep } from '../base/numbers.js';
import { LAYER_KINDS } from '../layers/kinds.js';
import { runsOf, slicesOf } from '../layers/metric.js';
import { ExpressionError } from '../model/expression.js';
import { measure } from '../model/metrics.js';
import { ownerTitle, resolveOwner } from '../model/owners.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { Plot, Scope } from '../layers/kinds.js' */
/** @import { Layer, Strip } from '../model/layout.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Range, State } from '../model/state.js' */
/** @typedef {ReturnType<typeof makeScene>} Scene */

/** The width of the strips' labels. */
export const GUTTER = 200;
const TICK_PIXELS = 90;
const HEADROOM = 4;

/** @param {Range} view @param {number} width */
export function ticksFor([from, to], width) {
    const step = roundStep(Math.max(((to - from) * TICK_PIXELS) / width, 1));
    const times = [];
    for (let i = Math.ceil(from / step); i * step <= to; i++) times.push(i * step);
    return { step, times };
}

/** Where a layer's filter holds, for kinds that have no values to leave out. @param {Scope} scope */
function filteredRuns(scope) {
    const { layer, recording } = scope;
    if (!layer.filter.trim() || LAYER_KINDS[layer.kind].uses.includes('value')) return undefined;
    return runsOf(scope, measure(recording, { ...layer, value: '1' }, slicesOf(scope)));
}

/**
 * @param {Layer} layer @param {Recording | undefined} recording @param {Pick<Scope, 'view' | 'width' | 'x' | 'hide'>} frame
 * @returns {{plot?: Plot, only?: ReturnType<typeof runsOf>, problem?: string}}
 */
function plotLayer(layer, recording, frame) {
    if (!recording) return { problem: `this page has no recording ${layer.recording + 1}` };
    const { threads } = resolveOwner(recording, layer.owner);
    if (layer.owner && !threads.length)
        return { problem: `${recording.name} has no ${ownerTitle(recording, layer.owner)}` };
    const scope = { ...frame, layer, recording, threads };
    try {
        const plot = LAYER_KINDS[layer.kind].plot(scope);
        return { plot, only: filteredRuns(scope), problem: plot.remark || undefined };
    } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
        return { problem: error.message };
    }
}

/**
 * Plots are made when first needed, so strips that are out of sight cost nothing.
 * @param {Recording[]} recordings @param {Strip[]} strips @param {Range} view @param {number} width
 * @param {string} hide
 */
export function makeScene(recordings, strips, view, width, hide) {
    const x = (/** @type {number} */ time) => ((time - view[0]) * width) / (view[1] - view[0]);
    const plotOf = oncePer((/** @type {Layer} */ layer) =>
        plotLayer(layer, recordings[layer.recording], { view, width, x, hide }),
    );
    const layers = strips.flatMap((strip) => strip.layers);
    const axisOf = oncePer((/** @type {Layer} */ layer) => {
        const sharers = layer.axis ? layers.filter(({ axis }) => axis === layer.axis) : [layer];
        const extents = sharers.flatMap((each) => plotOf(each).plot?.axis ?? []);
        const low =
            sharers.find(({ min }) => min !== null)?.min ??
            roundBound(Math.min(0, ...extents.map((each) => each.low)));
        const high =
            sharers.find(({ max }) => max !== null)?.max ??
            roundBound(Math.max(0, ...extents.map((each) => each.high)));
        return { low, high: high > low ? high : low + 1 };
    });
    return { view, width, x, plotOf, axisOf };
}

/** A strip's plots, each with its part of the height. @param {Scene} scene @param {Strip} strip */
export function placePlots(scene, strip) {
    const made = strip.layers.flatMap((layer) => {
        const { plot, only } = scene.plotOf(layer);
        return plot ? [{ layer, plot, only }] : [];
    });
    const bands = made.reduce((sum, { plot }) => sum + (plot.band ?? 0), 0);
    let used = 0;
    return made.map((each) => {
        const { band } = each.plot;
        if (band === undefined)
            return { ...each, top: bands, height: Math.max(strip.height - bands, 0) };
        return { ...each, top: (used += band) - band, height: band };
    });
}

/** The ends of each distinct axis, in a row. @param {Pen} pen @param {Scene} scene @param {ReturnType<typeof placePlots>} placed */
function labelAxes(pen, scene, placed) {
    const scaled = placed.filter(({ layer, plot, height }, i) => {
        const isFirst =
            !layer.axis || placed.findIndex((each) => each.layer.axis === layer.axis) === i;
        return plot.axis && isFirst && height >= 32;
    });
    let left = 4;
    pen.font = `10px ${themed('font')}`;
    for (const { layer, plot, top } of scaled) {
        const { low, high } = scene.axisOf(layer);
        const text = (low ? [low, high] : [high]).map((end) => plot.axis?.format(end)).join(' to ');
        const width = pen.measureText(text).width + 6;
        pen.globalAlpha = 0.8;
        pen.fillStyle = themed('surface');
        pen.fillRect(left, top + 2, width, 13);
        pen.globalAlpha = 1;
        pen.fillStyle = themed(scaled.length > 1 ? layer.colour : 'muted');
        pen.fillText(text, left + 3, top + 9);
        left += width + 4;
    }
}

/** @param {HTMLCanvasElement} canvas @param {Scene} scene @param {Strip} strip @param {State} state */
export function drawStrip(canvas, scene, strip, state) {
    const pen = penFor(canvas, GUTTER + scene.width, strip.height);
    pen.translate(GUTTER, 0);
    pen.fillStyle = themed('grid');
    for (const time of ticksFor(scene.view, scene.width).times)
        pen.fillRect(Math.round(scene.x(time)), 0, 1, strip.height);

    const placed = placePlots(scene, strip);
    for (const { layer, plot, only, top, height } of placed) {
        const { low, high } = scene.axisOf(layer);
        const y = (/** @type {number} */ value) =>
            height - 0.5 - clamp((value - low) / (high - low), 0, 1) * (height - HEADROOM);
        const picked = layer.recording === state.recording ? state.picked : -1;
        pen.save();
        pen.translate(0, top);
        pen.beginPath();
        if (plot.writesInGutter) pen.rect(-GUTTER, 0, GUTTER, height);
        for (const { edges } of only ?? [{ edges: [0, scene.width] }]) {
            const left = Math.max(edges[0], 0);
            pen.rect(left, 0, Math.max(edges[edges.length - 1] - left, 0), height);
        }
        pen.clip();
        plot.draw({ pen, height, gutter: GUTTER, y, phase: state.phase, picked });
        pen.restore();
    }
    labelAxes(pen, scene, placed);
}
