/* Layers that plot an expression, with one value for each slice of time. */
import { themed } from '../base/canvas.js';
import { formatDuration } from '../base/format.js';
import { extent } from '../base/numbers.js';
import { basisOf, formatterFor, measure, slicesFor } from '../model/metrics.js';

/** @import { LayerKind, Scope, Surface } from './kinds.js' */

/**
 * Slices in a row with no gap. There is one more edge than values.
 * @typedef {{edges: number[], values: number[]}} Run
 * @typedef {(surface: Surface, run: Run) => void} Painter
 */

const SLICE_PIXELS = 2;

/** @param {Scope} scope */
export function slicesOf({ recording, view, width }) {
    return slicesFor(recording, view, width / SLICE_PIXELS);
}

/** @param {Scope} scope @param {ArrayLike<number>} values One for each of its slices. */
export function runsOf(scope, values) {
    const { start, step } = slicesOf(scope);
    /** @param {number} i */
    const edge = (i) => scope.x(Math.min(start + i * step, scope.recording.duration));
    /** @type {Run[]} */
    const runs = [];
    for (let i = 0; i < values.length; i++) {
        if (Number.isNaN(values[i])) continue;
        if (i === 0 || Number.isNaN(values[i - 1])) runs.push({ edges: [edge(i)], values: [] });
        runs[runs.length - 1].edges.push(edge(i + 1));
        runs[runs.length - 1].values.push(values[i]);
    }
    return runs;
}

/**
 * Calls `draw` for each run of equal height, in whole pixels. Rectangles are far quicker to
 * paint than one jagged path.
 * @param {Surface} surface @param {Run} run
 * @param {(left: number, width: number, level: number, before: number) => void} draw
 */
function eachStep({ y }, { edges, values }, draw) {
    const levels = values.map((value) => Math.floor(y(value)));
    for (let first = 0, next = 1; first < levels.length; first = next++) {
        while (levels[next] === levels[first]) next++;
        const left = Math.round(edges[first]);
        draw(
            left,
            Math.round(edges[next]) - left,
            levels[first],
            levels[first - 1] ?? levels[first],
        );
    }
}

/** @param {Surface} surface @param {Run} run @param {number} thickness */
function drawSteps(surface, run, thickness) {
    eachStep(surface, run, (left, width, level, before) => {
        surface.pen.fillRect(left, level + 1, width, -thickness);
        surface.pen.fillRect(left, before, 1, level - before);
    });
}

/** @type {Painter} */
export function drawLine(surface, run) {
    drawSteps(surface, run, 2);
}

/** @type {Painter} */
export function drawArea(surface, run) {
    const { pen, y } = surface;
    pen.globalAlpha = 0.3;
    eachStep(surface, run, (left, width, level) =>
        pen.fillRect(left, level, width, Math.ceil(y(0)) - level),
    );
    pen.globalAlpha = 1;
    drawSteps(surface, run, 1);
}

/** @type {Painter} */
export function drawSegments({ pen, y }, { edges, values }) {
    values.forEach((value, i) => pen.fillRect(edges[i], y(value) - 1, edges[i + 1] - edges[i], 2));
}

/** @type {Painter} */
export function drawPoints({ pen, y }, { edges, values }) {
    values.forEach((value, i) => {
        pen.beginPath();
        pen.arc((edges[i] + edges[i + 1]) / 2, y(value), 1.75, 0, 2 * Math.PI);
        pen.fill();
    });
}

/** @type {Painter} */
export function drawShades({ pen, y, height }, { edges, values }) {
    values.forEach((value, i) => {
        const [left, right] = [Math.round(edges[i]), Math.round(edges[i + 1])];
        pen.globalAlpha = Math.max(0.05, 1 - y(value) / height);
        pen.fillRect(left, 0, right - left, height);
    });
}

/** @param {Scope} scope @param {Painter} paint */
function plotMetric(scope, paint) {
    const { layer, recording } = scope;
    const slices = slicesOf(scope);
    const values = measure(recording, layer, slices);
    const format = formatterFor(layer.value);
    return {
        axis: { ...extent(values), format },
        draw(/** @type {Surface} */ surface) {
            surface.pen.fillStyle = themed(layer.colour);
            for (const run of runsOf(scope, values)) paint(surface, run);
        },
        describe(/** @type {{time: number}} */ { time }) {
            const value = values[Math.floor((time - slices.start) / slices.step)] ?? NaN;
            const known = !Number.isNaN(value) && time < recording.duration;
            return [
                {
                    colour: themed(layer.colour),
                    label: layer.value,
                    value: known ? format(value) : 'no value',
                },
                {
                    note: `${basisOf(recording, layer.value)}, in slices of ${formatDuration(slices.step)}`,
                },
            ];
        },
    };
}

/** @param {string} title @param {Painter} paint @returns {LayerKind} */
export function metricKind(title, paint) {
    return {
        title,
        uses: ['owner', 'value', 'colour', 'axis', 'min', 'max'],
        plot: (scope) => plotMetric(scope, paint),
    };
}
