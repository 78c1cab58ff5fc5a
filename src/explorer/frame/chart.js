/* A chart of stacked bars, of lines or of steps, with axes and a tooltip. */
import { penFor, themed, writeFitted } from '../base/canvas.js';
import { element, fill, pointIn, swatch } from '../base/dom.js';
import { clamp, extent, indices, lowerBound, roundStep, sumLists } from '../base/numbers.js';
import { hideTip, showTip } from './tooltip.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { TipRow } from './tooltip.js' */

/**
 * @typedef {{label: string, colour: string, values: number[]}} Series One with no label has no key.
 * @typedef {[x: number, label: string]} Tick
 *
 * @typedef {object} Figure
 * @property {string} title
 * @property {'bars' | 'lines' | 'steps'} kind
 * @property {number[]} xs Rising: the edges of the bars or steps, or the points of the lines.
 * @property {Series[]} series
 * @property {Tick[]} ticks
 * @property {Tick[]} [marks] Lines from top to bottom.
 * @property {(value: number) => string} format
 * @property {(index: number) => [string, TipRow[]]} tip
 *
 * @typedef {{x: (value: number) => number, y: (value: number) => number, step: number, top: number}} Scale
 */

export const MARGIN = { left: 52, right: 24, top: 8, bottom: 22 };

/** Round places along an axis from 0. @param {number} end @param {number} step @param {(value: number) => string} format @returns {Tick[]} */
export function evenTicks(end, step, format) {
    return indices(Math.ceil(end / step)).map((i) => [i * step, format(i * step)]);
}

/** @param {Figure} figure @param {number} width @param {number} height @returns {Scale} */
function scaleOf({ kind, xs, series }, width, height) {
    const lists = series.map(({ values }) => values);
    const high = extent(kind === 'bars' ? sumLists(lists) : lists.flat()).high || 1;
    const [across, down] = [
        width - MARGIN.left - MARGIN.right,
        height - MARGIN.top - MARGIN.bottom,
    ];
    const step = roundStep(high / clamp(Math.floor(down / 32), 1, 6));
    const top = Math.ceil(high / step - 1e-9) * step;
    const length = xs[xs.length - 1] - xs[0] || 1;
    return {
        x: (value) => MARGIN.left + ((value - xs[0]) / length) * across,
        y: (value) => MARGIN.top + (1 - value / top) * down,
        step,
        top,
    };
}

/** @param {Pen} pen @param {Figure} figure @param {Scale} scale */
function drawAxes(pen, { xs, ticks, format }, { x, y, step, top }) {
    pen.textAlign = 'right';
    for (const value of indices(Math.round(top / step) + 1).map((i) => i * step)) {
        pen.fillStyle = themed(value ? 'grid' : 'border');
        pen.fillRect(MARGIN.left, Math.round(y(value)), x(xs[xs.length - 1]) - MARGIN.left, 1);
        pen.fillStyle = themed('muted');
        pen.fillText(format(value), MARGIN.left - 6, y(value));
    }
    pen.textAlign = 'center';
    let free = 0;
    for (const [at, label] of ticks) {
        const half = pen.measureText(label).width / 2;
        if (x(at) - half < free) continue;
        pen.fillText(label, x(at), y(0) + 12);
        free = x(at) + half + 12;
    }
    pen.textAlign = 'left';
}

/** @param {Pen} pen @param {Figure} figure @param {Scale} scale */
function drawBars(pen, { xs, series }, { x, y }) {
    const below = xs.map(() => 0);
    for (const { colour, values } of series) {
        pen.fillStyle = themed(colour);
        values.forEach((value, i) => {
            const [left, right] = [Math.round(x(xs[i])), Math.round(x(xs[i + 1]))];
            const width = Math.max(right - left - (right - left > 6 ? 1 : 0), 1);
            pen.fillRect(left, y(below[i] + value), width, y(0) - y(value));
            below[i] += value;
        });
    }
}

/** @param {Pen} pen @param {Figure} figure @param {Scale} scale */
function drawLines(pen, { xs, series }, { x, y }) {
    Object.assign(pen, { lineWidth: 2, lineJoin: 'round' });
    for (const { colour, values } of [...series].reverse()) {
        pen.strokeStyle = themed(colour);
        pen.beginPath();
        values.forEach((value, i) => pen.lineTo(x(xs[i]), y(value)));
        pen.stroke();
    }
}

/** The first is widest, to show under those that match it. NaN is a gap. @param {Pen} pen @param {Figure} figure @param {Scale} scale */
function drawSteps(pen, { xs, series }, { x, y }) {
    series.forEach(({ colour, values }, index) => {
        Object.assign(pen, { strokeStyle: themed(colour), lineWidth: index ? 1.5 : 3.5 });
        pen.beginPath();
        values.forEach((value, i) => {
            if (Number.isNaN(value)) return;
            if (Number.isNaN(values[i - 1])) pen.moveTo(x(xs[i]), y(value));
            pen.lineTo(x(xs[i]), y(value));
            pen.lineTo(x(xs[i + 1]), y(value));
        });
        pen.stroke();
    });
}

/** @param {Pen} pen @param {Figure} figure @param {Scale} scale */
function drawMarks(pen, { xs, marks = [] }, { x, y }) {
    pen.fillStyle = themed('muted');
    marks.forEach(([at, label], i) => {
        const end = x(marks[i + 1]?.[0] ?? xs[xs.length - 1]);
        pen.fillRect(Math.round(x(at)), MARGIN.top, 1, y(0) - MARGIN.top);
        writeFitted(pen, label, x(at) + 5, MARGIN.top + 8, end - x(at) - 5);
    });
}

/** The bar under a place, or the nearest point. @param {Figure} figure @param {number[]} places @param {number} at */
function indexAt({ kind }, places, at) {
    const after = clamp(lowerBound(places, at), 1, places.length - 1);
    return kind === 'lines' && places[after] - at < at - places[after - 1] ? after : after - 1;
}

export function createChart() {
    const canvas = element('canvas', { role: 'img', onpointerleave: hideTip });
    const legend = element('div', 'caption');
    const area = element('div', 'area', canvas);

    /** @param {Figure} figure */
    function draw(figure) {
        const keys = figure.series
            .filter(({ label }) => label)
            .map(({ label, colour }) =>
                element('span', 'key', swatch(`var(--${colour})`), element('span', {}, label)),
            );
        fill(legend, element('h2', {}, figure.title), ...keys);
        canvas.ariaLabel = figure.title;
        const pen = penFor(canvas, area.clientWidth, area.clientHeight);
        if (figure.xs.length < 2) return;
        const scale = scaleOf(figure, area.clientWidth, area.clientHeight);
        drawAxes(pen, figure, scale);
        ({ bars: drawBars, lines: drawLines, steps: drawSteps })[figure.kind](pen, figure, scale);
        drawMarks(pen, figure, scale);
        const places = figure.xs.map(scale.x);
        canvas.onpointermove = (event) =>
            showTip(event, ...figure.tip(indexAt(figure, places, pointIn(event, canvas).x)));
    }
    return { node: element('div', 'chart', legend, area), draw };
}
